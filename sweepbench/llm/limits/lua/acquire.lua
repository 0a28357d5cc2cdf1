-- Grants one call, or says how long to wait. Runs after state.lua, pace.lua and server.lua.
-- ARGV[1] is the question that `Limiter.permit` writes.
-- Returns {wait, trial or cold, microseconds}, or {go or lead, the grant as JSON}.
local holders_key, waiters_key, prefix_key = KEYS[4], KEYS[5], KEYS[6]
local call, line, behind = cjson.decode(ARGV[1]), ARGV[2], tonumber(ARGV[3])

-- A little under the limit, so that jitter on the way does not push a second over it.
local HEADROOM = 0.975
-- A caller that wakes this much late costs no rate. More would allow bursts.
local SLACK_SECONDS = 0.02
local LONGEST_WARM_UP_SECONDS, WARM_SECONDS = 30, 240

local function report_waiting(count)
  redis.call('HSET', waiters_key, line, count .. ' ' .. math.ceil(now + 2))
  redis.call('EXPIRE', waiters_key, 10)
end

local function wait(seconds, why)
  report_waiting(behind + 1)
  return {why or 'wait', math.ceil(seconds * 1e6)}
end

if (s.cool_until or 0) > now then return wait(s.cool_until - now) end

local limits, advertised = {}, {}
for _, kind in ipairs({'requests', unpack(TOKEN_KINDS)}) do
  advertised[kind] = s['advertised_' .. kind]
  limits[kind] = call.declared[kind] or (not s.headers_mislead and advertised[kind]) or nil
end
local rpm = limits.requests
if (s.refused_at or 0) > 0 then
  learn_pace(next(limits))
  save('refused_at', 0)
end

-- Both waits follow from the limits of this moment, so a changed limit holds at once.
local request_rate = math.min(rpm and HEADROOM * rpm / 60 or math.huge, learned_rate())
local due_at = (s.paced_at or 0) + 1 / request_rate
if due_at > now then return wait(due_at - now) end

local rates, balances = {}, {}
for _, kind in ipairs(TOKEN_KINDS) do
  if limits[kind] then
    rates[kind] = HEADROOM * limits[kind] / 60
    balances[kind] = token_balance(kind, rates[kind])
    -- A call that settles can pay the debt early, so look again soon.
    if balances[kind] < 0 then return wait(math.min(-balances[kind] / rates[kind], 0.05)) end
  end
end

local most_at_once = math.min(call.declared.concurrent or math.huge, learned_room() or math.huge)
local concurrent = most_at_once < math.huge and most_at_once
if concurrent then
  redis.call('ZREMRANGEBYSCORE', holders_key, '-inf', now)
  if redis.call('ZCARD', holders_key) >= concurrent then return wait(0.01) end
end

local server, ahead = call.learns_level and not call.declared.concurrent and read_server(), 0
if server then
  redis.call('ZREMRANGEBYSCORE', IN_FLIGHT_KEY, '-inf', now)
  ahead = redis.call('ZCARD', IN_FLIGHT_KEY)
  if not has_room(server, ahead) then return wait(0.01, server.failures == 0 and 'trial') end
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
  redis.call('ZADD', holders_key, now + call.hold_seconds, call.holder)
  redis.call('EXPIRE', holders_key, 3600)
end
local turn
if server then
  turn = {
    ahead = ahead, level = server.level, ends = server.ends,
    trial = server.trial and server.trial.number or 0, head_start = now - server.sent_at,
  }
  server.sent_at = now
  write_server(server)
  redis.call('ZADD', IN_FLIGHT_KEY, now + call.hold_seconds, call.holder)
  redis.call('EXPIRE', IN_FLIGHT_KEY, 3600)
end
if prefix_key and answer == 'go' then call.tokens.input_tokens = call.uncached_tokens end
local reserved = {}
for kind, balance in pairs(balances) do
  reserved[kind] = call.tokens[kind]
  save(kind, balance - reserved[kind], kind .. '_at', now, kind .. '_rate', rates[kind])
end
save('paced_at', math.max(due_at, now - SLACK_SECONDS), 'granted', (s.granted or 0) + 1,
     'recent', recent_calls() + 1, 'rate', request_rate < math.huge and request_rate or 0)
if redis.call('HDEL', waiters_key, line) == 1 and behind > 0 then report_waiting(behind) end
return {answer, cjson.encode({
  reserved = reserved, advertised = advertised, holds_place = concurrent ~= false,
  cuts = s.cuts or 0, turn = turn,
})}
