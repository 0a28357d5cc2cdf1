-- Ends one call: frees its place, corrects its tokens and takes in what the provider said.
-- Runs after state.lua.
local holders_key, prefix_key = KEYS[2], KEYS[3]
local holder, reserved, used = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local cooldown, rpm, tpm = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local answered, headers_mislead = ARGV[7] == '1', ARGV[8] == '1'

redis.call('ZREM', holders_key, holder)

-- Only the call that led names the prefix. If it failed, the next one leads.
if prefix_key and answered then
  redis.call('SET', prefix_key, 0, 'KEEPTTL', 'XX')
elseif prefix_key then
  redis.call('DEL', prefix_key)
end

if used and s.token_rate then
  local balance = token_balance(s.token_rate)
  -- What many calls give back at once must not become a burst.
  local most = math.max(balance, 3 * reserved)
  save('tokens', math.min(balance + reserved - used, most), 'tokens_at', now)
end

if rpm then save('advertised_rpm', rpm) end
if tpm then save('advertised_tpm', tpm) end
if headers_mislead then save('headers_mislead', 1) end

if cooldown then
  save('cool_until', math.max(s.cool_until or 0, now + cooldown), 'cooldown', cooldown,
       'refused', (s.refused or 0) + 1)
  if (s.refused_at or 0) == 0 then save('refused_at', now) end
end
