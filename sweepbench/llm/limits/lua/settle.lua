-- Ends one call: frees its place, corrects its tokens and takes in what the provider said.
-- Runs after state.lua. ARGV[1] is the report that `Limiter._report` writes.
local in_flight_key, holders_key, prefix_key = KEYS[2], KEYS[3], KEYS[4]
local call = cjson.decode(ARGV[1])

-- A full server fails all its calls at once. Only those sent since the last cut bring another.
if call.server_full and call.cuts == (s.cuts or 0) then
  local in_flight = math.max(redis.call('ZCARD', holders_key), call.in_flight)
  save('room', math.max(1, math.floor(math.min(in_flight, learned_room() or in_flight) / 2)),
       'cuts', call.cuts + 1, 'cut_at', now)
elseif call.answered and learned_room() then
  local ROUNDS_PER_PLACE = 5
  save('room', s.room + 1 / (ROUNDS_PER_PLACE * s.room))
end

redis.call('ZREM', holders_key, call.holder)
redis.call('ZREM', in_flight_key, call.holder)

-- Only the call that led names the prefix. If it failed, the next one leads.
if prefix_key and call.answered then
  redis.call('SET', prefix_key, 0, 'KEEPTTL', 'XX')
elseif prefix_key then
  redis.call('DEL', prefix_key)
end

for _, kind in ipairs(TOKEN_KINDS) do
  local reserved, used, rate = call.reserved[kind], call.used[kind], s[kind .. '_rate']
  if reserved and used and rate then
    local balance = token_balance(kind, rate)
    -- What many calls give back at once must not become a burst.
    local most = math.max(balance, 3 * reserved)
    save(kind, math.min(balance + reserved - used, most), kind .. '_at', now)
  end
end

for kind, limit in pairs(call.advertised) do save('advertised_' .. kind, limit) end
if call.headers_mislead then save('headers_mislead', 1) end

if call.cooldown then
  save('cool_until', math.max(s.cool_until or 0, now + call.cooldown), 'cooldown', call.cooldown,
       'refused', (s.refused or 0) + 1)
  if (s.refused_at or 0) == 0 then save('refused_at', now) end
end
