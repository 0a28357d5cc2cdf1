-- The start of every script: Redis's clock, and a limit group's state as the table `s`.
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6

local s = {}
local stored = redis.call('HGETALL', KEYS[1])
for i = 1, #stored, 2 do s[stored[i]] = tonumber(stored[i + 1]) end

-- Takes names and numbers in turn.
local function save(...)
  local values = {...}
  for i = 2, #values, 2 do
    s[values[i - 1]] = values[i]
    values[i] = string.format('%.6f', values[i])
  end
  redis.call('HSET', KEYS[1], unpack(values))
  redis.call('EXPIRE', KEYS[1], 3600)
end

-- Each kind of token has a limit and a balance of its own. `tokens` is input and output together.
local TOKEN_KINDS = {'tokens', 'input_tokens', 'output_tokens'}

-- A balance refills. A call may start unless it is in debt, and may overdraw it, so a request of
-- any size gets its turn.
local function token_balance(kind, rate)
  local IDLE_SECONDS, SPARE_SECONDS = 0.1, 2
  local balance, elapsed = s[kind] or 0, now - (s[kind .. '_at'] or 0)
  local most = rate * IDLE_SECONDS
  -- Only tokens that a call gave back lie above that, and they keep for the next calls alone.
  if balance > most and elapsed < SPARE_SECONDS then return balance end
  return math.min(balance + elapsed * rate, most)
end

-- How many calls at once a server has room for, if it has lately said that it was full.
local function learned_room()
  local FORGET_SECONDS = 600
  if s.room and now - s.cut_at < FORGET_SECONDS then return math.floor(s.room) end
end
