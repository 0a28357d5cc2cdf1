-- The pace that 429s have taught, for a limit that nobody declared or that was declared too high.
--
-- The provider's allowance is empty at each spell of 429s. So its limit is at least the rate that
-- it accepted between two spells (`proven`), and below the rate that brought the last one on.

local FORGET_BEATS, RECENT_SECONDS = 120, 5
local LEAST_FIRST_PACE, STEP_DOWN = 3, 0.9

-- A pace is felt out over seconds where calls are frequent, and over minutes where they are rare.
local function beat() return (s.pace or 0) > 0 and math.max(1, 3 / s.pace) or 1 end

-- A count of calls in which the older ones fade.
local function recent_calls()
  return (s.recent or 0) * math.exp(((s.paced_at or 0) - now) / RECENT_SECONDS)
end

local function mark_spell()
  save('mark', s.refused_at, 'granted_at_mark', s.granted or 0, 'refused', 0)
end

-- Until a rate is proven, a lone 429 may be a blip. Several are a burst that must not repeat.
local function guess_after_a_burst(has_limit)
  if has_limit or s.refused < 3 then return end
  local guess = ((s.recent or 0) - s.refused) / math.max(s.cooldown, 1)
  save('pace', math.max(guess, LEAST_FIRST_PACE))
end

-- Runs after the cooldown, when all of a spell's refusals are in.
local function learn_pace(has_limit)
  local since = s.refused_at - (s.mark or 0)
  if since > FORGET_BEATS * beat() + s.cooldown then
    save('proven', 0, 'pace', 0, 'near_limit', 0)
    guess_after_a_burst(has_limit)
    return mark_spell()
  end

  local accepted = (s.granted or 0) - s.granted_at_mark - s.refused
  -- Under a known limit, a 429 now and then is jitter or another client, and teaches nothing.
  if has_limit and s.pace == 0 and s.refused < math.max(3, 0.03 * accepted) then
    if accepted > 100 then mark_spell() end
    return
  end
  if accepted >= 5 then
    local measured = accepted / math.max(since, 0.05)
    -- A proof stands for a while, or 429s that slowing down does not cure would halt the group.
    if measured >= s.proven or now - s.proven_at > 60 * beat() then
      save('proven', math.max(measured, s.proven / 2), 'proven_at', now)
    end
    mark_spell()
  end
  if s.proven > 0 then
    local refused_rate = s.rate or 0
    save('pace', math.max(0.9 * s.proven, math.min(STEP_DOWN * refused_rate, 1.6 * s.proven)))
    -- A 429 that met unpaced calls may have met a quiet moment, far below the limit.
    save('near_limit', refused_rate > 0 and 1 or 0)
  elseif s.pace == 0 then
    guess_after_a_burst(has_limit)
  end
end

-- Requests a second: the learned pace, and more the longer the provider stays calm.
local function learned_rate()
  if (s.pace or 0) == 0 then return math.huge end
  local calm = (now - s.cool_until) / beat()
  if calm > FORGET_BEATS then return math.huge end
  if s.near_limit == 0 then return s.pace * 2 ^ (calm / 3) end
  return s.pace * (1 + calm / 400 + (calm / 32) ^ 4)
end
