-- Grants one call, or says how long to wait. Atomic, and on Redis's clock.
-- Returns {wait or cold, microseconds}, or {go or lead, whether tokens count, advertised limits}.
local state_key, holders_key, waiters_key, prefix_key = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local declared_rpm, declared_tpm = tonumber(ARGV[1]), tonumber(ARGV[2])
local concurrent, tokens = tonumber(ARGV[3]), tonumber(ARGV[4])
local holder, hold_seconds = ARGV[5], tonumber(ARGV[6])
local line, behind = ARGV[7], tonumber(ARGV[8])

-- A little under the limit, so that jitter on the way does not push a second over it.
local HEADROOM = 0.975
-- A caller that wakes this much late costs no rate. More would allow bursts.
local REQUEST_SLACK_SECONDS, TOKEN_SLACK_SECONDS = 0.02, 0.1
local LONGEST_WARM_UP_SECONDS, WARM_SECONDS = 30, 240
local FORGET_PACE_SECONDS = 120

local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6
local s = {}
local stored = redis.call('HGETALL', state_key)
for i = 1, #stored, 2 do s[stored[i]] = tonumber(stored[i + 1]) end

local function save(...)
  local values = {...}
  for i = 2, #values, 2 do
    s[values[i - 1]] = values[i]
    values[i] = string.format('%.6f', values[i])
  end
  redis.call('HSET', state_key, unpack(values))
end

local function report_waiting(count)
  redis.call('HSET', waiters_key, line, count .. ' ' .. math.ceil(now + 2))
  redis.call('EXPIRE', waiters_key, 10)
end

local function wait(seconds)
  report_waiting(behind + 1)
  return {'wait', math.ceil(seconds * 1e6)}
end

if (s.cool_until or 0) > now then return wait(s.cool_until - now) end

-- The provider's allowance was empty at each spell of 429s, so what it accepted between two
-- spells is its rate. This is worked out after the cooldown, when all refusals are in.
if (s.refused_at or 0) > 0 then
  local since = s.refused_at - (s.mark or 0)
  local accepted = (s.granted or 0) - (s.granted_at_mark or 0) - (s.refused or 0)
  local stale = since > FORGET_PACE_SECONDS + (s.cooldown or 0)
  if accepted >= 5 and not stale then
    local pace = accepted / math.max(since, 0.05)
    if pace >= (s.best or 0) or now - s.best_at > 60 then save('best', pace, 'best_at', now) end
    -- 429s that slowing down does not cure must not slow the group to a halt.
    save('pace', math.max(pace, 0.7 * s.best))
  end
  if accepted >= 5 or stale then
    save('mark', s.refused_at, 'granted_at_mark', s.granted or 0, 'refused', 0)
  end
  if stale then save('pace', 0) end
  save('refused_at', 0)
end

local request_rate = math.huge
local rpm, tpm = declared_rpm or s.advertised_rpm, declared_tpm or s.advertised_tpm
if rpm then request_rate = HEADROOM * rpm / 60 end
local calm = now - (s.cool_until or 0)
if (s.pace or 0) > 0 and calm < FORGET_PACE_SECONDS then
  -- Start just under the learned pace, and feel for more: gently at first, then boldly.
  request_rate = math.min(request_rate, s.pace * (0.95 + (calm / 25) ^ 2))
end

-- Each budget is a time before which no call may start. A grant pushes it on by the call's cost,
-- so a request of any size gets its turn.
local ready_at = math.max(s.requests_at or 0, tpm and s.tokens_at or 0)
if ready_at > now then
  -- A call that settles can bring the tokens' time forward, so look again soon.
  return wait(tpm and math.min(ready_at - now, 0.05) or ready_at - now)
end

if concurrent then
  redis.call('ZREMRANGEBYSCORE', holders_key, '-inf', now)
  if redis.call('ZCARD', holders_key) >= concurrent then return wait(0.01) end
end

-- A provider caches a prefix only once it has answered it, so one call leads and the rest follow.
local answer = 'go'
if prefix_key then
  local cold_until = tonumber(redis.call('GET', prefix_key))
  if not cold_until then
    answer = 'lead'
    redis.call('SET', prefix_key, math.ceil(now + LONGEST_WARM_UP_SECONDS))
  elseif cold_until > now then
    redis.call('HDEL', waiters_key, line)
    return {'cold', 20000}
  end
  redis.call('EXPIRE', prefix_key, WARM_SECONDS)
end

if concurrent then
  redis.call('ZADD', holders_key, now + hold_seconds, holder)
  redis.call('EXPIRE', holders_key, 3600)
end
if request_rate < math.huge then
  save('requests_at', math.max(s.requests_at or 0, now - REQUEST_SLACK_SECONDS) + 1 / request_rate)
end
if tpm then
  local token_rate = HEADROOM * tpm / 60
  local spare = (s.spare_until or 0) > now and s.spare or 0
  local from_spare = math.min(spare, tokens)
  local start = math.max(s.tokens_at or 0, now - TOKEN_SLACK_SECONDS)
  save('tokens_at', start + (tokens - from_spare) / token_rate,
       'spare', spare - from_spare, 'token_rate', token_rate)
end
save('granted', (s.granted or 0) + 1)
redis.call('EXPIRE', state_key, 3600)
if redis.call('HDEL', waiters_key, line) == 1 and behind > 0 then report_waiting(behind) end
return {answer, tpm and 1 or 0, string.format('%d %d', s.advertised_rpm or 0, s.advertised_tpm or 0)}
