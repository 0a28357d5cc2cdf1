-- Grants one call, or says how long to wait. Runs after state.lua and pace.lua.
-- Returns {wait or cold, microseconds}, or {go or lead, whether tokens count, advertised limits}.
local holders_key, waiters_key, prefix_key = KEYS[2], KEYS[3], KEYS[4]
local declared_rpm, declared_tpm = tonumber(ARGV[1]), tonumber(ARGV[2])
local concurrent, tokens = tonumber(ARGV[3]), tonumber(ARGV[4])
local holder, hold_seconds = ARGV[5], tonumber(ARGV[6])
local line, behind = ARGV[7], tonumber(ARGV[8])

-- A little under the limit, so that jitter on the way does not push a second over it.
local HEADROOM = 0.975
-- A caller that wakes this much late costs no rate. More would allow bursts.
local SLACK_SECONDS = 0.02
local LONGEST_WARM_UP_SECONDS, WARM_SECONDS = 30, 240

local function report_waiting(count)
  redis.call('HSET', waiters_key, line, count .. ' ' .. math.ceil(now + 2))
  redis.call('EXPIRE', waiters_key, 10)
end

local function wait(seconds)
  report_waiting(behind + 1)
  return {'wait', math.ceil(seconds * 1e6)}
end

if (s.cool_until or 0) > now then return wait(s.cool_until - now) end

local rpm, tpm = declared_rpm, declared_tpm
if not s.headers_mislead then rpm, tpm = rpm or s.advertised_rpm, tpm or s.advertised_tpm end
if (s.refused_at or 0) > 0 then
  learn_pace(rpm or tpm)
  save('refused_at', 0)
end

-- Both waits follow from the limits of this moment, so a changed limit holds at once.
local request_rate = math.min(rpm and HEADROOM * rpm / 60 or math.huge, learned_rate())
local due_at = (s.paced_at or 0) + 1 / request_rate
if due_at > now then return wait(due_at - now) end

local token_rate = tpm and HEADROOM * tpm / 60
local balance = tpm and token_balance(token_rate)
-- A call that settles can pay the debt early, so look again soon.
if tpm and balance < 0 then return wait(math.min(-balance / token_rate, 0.05)) end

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
if tpm then save('tokens', balance - tokens, 'tokens_at', now, 'token_rate', token_rate) end
save('paced_at', math.max(due_at, now - SLACK_SECONDS), 'granted', (s.granted or 0) + 1,
     'recent', recent_calls() + 1, 'rate', request_rate < math.huge and request_rate or 0)
if redis.call('HDEL', waiters_key, line) == 1 and behind > 0 then report_waiting(behind) end
local advertised = string.format('%d %d', s.advertised_rpm or 0, s.advertised_tpm or 0)
return {answer, tpm and 1 or 0, advertised}
