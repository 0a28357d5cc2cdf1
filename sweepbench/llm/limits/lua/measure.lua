-- Takes in one answered call, and returns how many microseconds of it were the server's queue.
-- Runs after state.lua and server.lua. ARGV[1] is what `Limiter._measure` writes.
local ends_key, call = KEYS[4], cjson.decode(ARGV[1])

-- Shorter times say more about the worker than about the server.
local SHORTEST_SECONDS = 0.02
-- Latency and throughput are compared as logarithms of their ratios.
local SLOWER, MUCH_SLOWER, GAIN = math.log(1.15), math.log(1.5), math.log(1.2)
-- The scatter that is assumed even when none has been seen.
local LEAST_SCATTER = 0.05
local REMEMBERED_CALLS, REMEMBERED_ENDS, MOST_DOUBLINGS = 20, 4096, 6

local server, turn = read_server(), call.turn
local trial = server.trial
local seconds, since_last_end = math.max(call.seconds, SHORTEST_SECONDS), now - server.ended_at

local function add_to(latencies)
  latencies.count = latencies.count + 1
  for i, size in ipairs(call.sizes) do
    local value = math.log(seconds / size)
    local deviation = value - latencies.means[i]
    latencies.means[i] = latencies.means[i] + deviation / latencies.count
    latencies.squares[i] = latencies.squares[i] + deviation * (value - latencies.means[i])
  end
end

local function add_to_usual()
  local usual = server.usual
  if usual.count >= REMEMBERED_CALLS then
    local kept = (REMEMBERED_CALLS - 1) / usual.count
    for i, squares in ipairs(usual.squares) do usual.squares[i] = kept * squares end
    usual.count = REMEMBERED_CALLS - 1
  end
  add_to(usual)
  -- The server may have been restarted with fewer slots, so what earlier trials showed is in doubt.
  if server.level > 1 and usual.means[1] - (server.settled_mean or math.huge) > MUCH_SLOWER then
    server.calls_until_trial, server.failures, server.settled_mean = REMEMBERED_CALLS, 1, nil
    server.tries_fewer = true
  end
end

-- The logarithm of how much longer the trial's calls take than usual, its standard error, and the
-- usual seconds for this call. All go by the size that leaves the least scatter.
local function slowdown()
  local usual, tried, best = server.usual, trial.latencies, 1
  local function squares(i) return usual.squares[i] + tried.squares[i] end
  for i = 2, #call.sizes do
    if squares(i) < squares(best) - 1e-9 then best = i end
  end
  local scatter = math.sqrt(squares(best) / math.max(1, usual.count + tried.count - 2))
  return tried.means[best] - usual.means[best],
         math.max(scatter, LEAST_SCATTER) * math.sqrt(1 / usual.count + 1 / tried.count),
         math.exp(usual.means[best]) * call.sizes[best]
end

-- How long this call waited, if the server takes calls in order and `slots` of them at once.
local function wait_for_a_slot(slots)
  -- Calls that are sent together may arrive in any order. With one slot, that does not matter.
  if slots == 1 then return math.max(0, call.seconds - since_last_end) end
  local ends_since = server.ends - (turn.ends + turn.ahead - slots + 1)
  local began_at = turn.ahead >= slots and ends_since >= 0
                   and redis.call('LINDEX', ends_key, ends_since)
  return began_at and math.max(0, call.seconds - (now - began_at)) or 0
end

-- The usual latency may rest on one slow first call, which a queue of fast ones could match.
local function is_near_fastest() return seconds < 2 * (server.fastest or seconds) end

-- Looks for proof that the server has worked on this call and on others at once.
local function note_overlap(is_as_usual)
  local fastest = math.min(seconds, server.fastest or seconds)
  local overtaken = turn.ahead - (server.ends - turn.ends)
  -- Calls that were sent together may have changed places on the way.
  if turn.head_start < fastest / 20 and overtaken < 4 then overtaken = 0 end
  trial.least_slots = math.max(trial.least_slots, overtaken + 1)
  if overtaken > 0 or since_last_end < fastest / (is_as_usual and 3 or 10) then
    trial.overlaps = trial.overlaps + 1
  end
end

-- The trial's own number of calls becomes the level, and the next trial may follow at once.
local function adopt(level)
  server.tries_fewer = level < server.level and level > 1
  server.trial, server.level, server.usual, server.calls_until_trial = nil, level, trial.latencies, 0
end

-- Trials that change nothing grow rarer. They go up and down in turn, so that a level which noise
-- has chosen does not last.
local function settle_on(level)
  local has_risen, is_plainly_one = level > server.level, level == 1 and trial.overlaps == 0
  local rest = is_plainly_one and 32 or math.max(8, 2 * level)
  server.calls_until_trial = rest * 2 ^ math.min(server.failures, MOST_DOUBLINGS)
  server.failures = server.failures + (has_risen and 0 or 1)
  server.tries_fewer = level > 1 and trial.size > server.level and not has_risen
  server.trial, server.level, server.settled_mean = nil, level, server.usual.means[1]
end

local function rounded(number) return math.floor(number + 0.5) end

-- Throughput is the calls in flight divided by their latency.
local function judge_trial(slower, error)
  local level, count, most = server.level, trial.latencies.count, trial.most_in_flight
  local gain = math.log(trial.in_flight_sum / count / level) - slower
  local has_enough = count >= math.max(12, 2 * trial.size)
  if trial.size < level then
    if not has_enough then return end
    if gain > -SLOWER - error then return adopt(trial.size) end
    -- Fewer calls did less. If they were faster, the level has had a queue, which is taken off.
    local unqueued = math.max(trial.size, rounded(level * math.exp(slower)))
    return settle_on(-slower > SLOWER + error and unqueued or level)
  end

  -- Short calls end first, so a verdict waits for most of those that filled the trial.
  local is_full = most >= trial.size and count >= 0.75 * (trial.size - level)
  -- A first call that found the server's cache empty makes a queue look fast, so one slot is ruled
  -- out by overlaps. Calls that a rate limit spaces evenly show none, but keep the usual latency.
  local is_unchanged = has_enough and math.abs(slower) < SLOWER and is_near_fastest()
                       and not call.is_local
  if level == 1 and trial.overlaps < 2 and not is_unchanged then
    local is_slow = slower > math.log(2) and count >= 6 and trial.overlaps == 0
    if is_slow or (has_enough and (is_full or slower > MUCH_SLOWER)) then settle_on(1) end
    return
  end
  local is_proven = level == 1 or gain > 2 * error
  local has_risen = gain > GAIN + error
  -- A trial that a rate limit kept far from full could show little gain, so only a plain queue counts.
  local allowed = most < 0.75 * trial.size and MUCH_SLOWER + 2 * error
                  or SLOWER + (has_enough and error / 2 or error)
  local has_no_queue = slower < allowed
                       or (has_risen and trial.least_slots > 0.75 * most)
  if has_no_queue and (has_enough or (is_full and is_proven)) then
    adopt(most)
  elseif has_enough then
    -- As many calls as would give the trial's throughput at the usual latency.
    local carried = math.max(rounded(level * math.exp(gain)), trial.least_slots)
    settle_on(has_risen and math.min(carried, most) or level)
  end
end

-- How long a call of a trial has waited, by what the trial has shown so far.
local function wait_in_trial(slower, error, is_as_usual)
  local level = server.level
  if level == 1 and trial.overlaps == 0 then
    return is_as_usual and not call.is_local and 0 or wait_for_a_slot(1)
  end
  -- A server that has had a queue before needs less proof of one.
  local doubt = (server.failures > 0 or call.is_local) and 0 or 2 * error
  if slower - doubt < MUCH_SLOWER then return 0 end
  local carried = trial.in_flight_sum / trial.latencies.count / math.exp(slower)
  return wait_for_a_slot(math.max(level, trial.least_slots, rounded(carried)))
end

local function take_in()
  local others = redis.call('ZCARD', IN_FLIGHT_KEY)
  local is_extra = turn.ahead >= server.level
  local goes_down = trial and trial.size < server.level
  if server.usual.count == 0 then
    add_to_usual()
  elseif trial and turn.trial == trial.number and (is_extra or goes_down) then
    add_to(trial.latencies)
    trial.in_flight_sum = trial.in_flight_sum + turn.ahead + 1
    trial.most_in_flight = math.max(trial.most_in_flight, turn.ahead + 1)
    local slower, error, usual_seconds = slowdown()
    local is_as_usual = math.abs(math.log(seconds / usual_seconds)) < SLOWER and is_near_fastest()
    note_overlap(is_as_usual)
    local waited = goes_down and 0 or wait_in_trial(slower, error, is_as_usual)
    judge_trial(slower, error)
    return waited
  elseif not (is_extra or goes_down) and others < server.level then
    add_to_usual()
  end
  -- It is left over from a trial, or has been overtaken on its way by a call of one.
  local has_one_slot = server.level == 1 and not (trial and trial.overlaps > 0)
  return (is_extra or has_one_slot) and wait_for_a_slot(server.level) or 0
end

redis.call('ZREM', IN_FLIGHT_KEY, call.holder)
local waited = 0
if call.is_typical then
  server.calls_until_trial = server.calls_until_trial - 1
  waited = take_in()
  -- What is left must be long enough for a call, or the server has worked on it all along.
  if waited < SHORTEST_SECONDS / 2 or seconds - waited < math.min(seconds, server.fastest or 0) / 20 then waited = 0 end
  server.fastest = math.min(1.05 * (server.fastest or math.huge), seconds - waited)
end
server.slowest = math.max(0.95 * server.slowest, seconds - waited)
server.ends, server.ended_at = server.ends + 1, now
redis.call('LPUSH', ends_key, string.format('%.6f', now))
redis.call('LTRIM', ends_key, 0, REMEMBERED_ENDS)
redis.call('EXPIRE', ends_key, SERVER_SECONDS)
write_server(server)
return math.floor(waited * 1e6)
