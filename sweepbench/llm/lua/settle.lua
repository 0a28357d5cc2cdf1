-- Ends one call: frees its place, corrects its tokens and takes in what the provider said.
local state_key, holders_key, prefix_key = KEYS[1], KEYS[2], KEYS[3]
local holder, reserved, used = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local cooldown, advertised_rpm, advertised_tpm = tonumber(ARGV[4]), ARGV[5], ARGV[6]

local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6

local function get(field) return tonumber(redis.call('HGET', state_key, field)) or 0 end
local function set(field, value) redis.call('HSET', state_key, field, string.format('%.6f', value)) end

redis.call('ZREM', holders_key, holder)

-- Only the call that led names the prefix. If it failed, the next one leads.
if prefix_key and ARGV[7] == 'answered' then
  redis.call('SET', prefix_key, 0, 'KEEPTTL', 'XX')
elseif prefix_key then
  redis.call('DEL', prefix_key)
end

local token_rate = get('token_rate')
if used and token_rate > 0 then
  local tokens_at, unused = get('tokens_at'), reserved - used
  if unused < 0 then
    set('tokens_at', math.max(tokens_at, now) - unused / token_rate)
  else
    -- Unused tokens first shorten the wait. The rest pay for the next calls, if those come soon.
    local owed = math.min(unused, math.max(0, tokens_at - now) * token_rate)
    local spare = get('spare_until') > now and get('spare') or 0
    set('tokens_at', tokens_at - owed / token_rate)
    set('spare', math.min(spare + unused - owed, 3 * reserved))
    set('spare_until', now + 2)
  end
end

if advertised_rpm ~= '' then set('advertised_rpm', tonumber(advertised_rpm)) end
if advertised_tpm ~= '' then set('advertised_tpm', tonumber(advertised_tpm)) end

if cooldown then
  set('cool_until', math.max(get('cool_until'), now + cooldown))
  set('cooldown', cooldown)
  set('refused', get('refused') + 1)
  if get('refused_at') == 0 then set('refused_at', now) end
end
redis.call('EXPIRE', state_key, 3600)
