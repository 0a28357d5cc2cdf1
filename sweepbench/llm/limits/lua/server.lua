-- What is known of how many calls a server works on at once. Runs after state.lua.
--
-- `level` calls may be in flight. When one more is waiting, a trial lets another number through,
-- and measure.lua compares their latency with the usual one to settle the next level.
local SERVER_KEY, IN_FLIGHT_KEY, SERVER_SECONDS = KEYS[2], KEYS[3], 900

-- Latencies, as the count, means and sums of squares of their logarithms. There is a mean for each
-- way to size a call, since only the replies show which of them explains this server's times.
local function no_latencies() return {count = 0, means = {0, 0, 0}, squares = {0, 0, 0}} end

local function read_server()
  local stored_server = redis.call('GET', SERVER_KEY)
  return stored_server and cmsgpack.unpack(stored_server) or {
    level = 1, usual = no_latencies(), calls_until_trial = 1, trials = 0, failures = 0,
    ends = 0, ended_at = 0, sent_at = now, slowest = 0,
  }
end

-- Not as JSON: writing and reading its many fractions was much of the cost of a call.
local function write_server(server)
  redis.call('SET', SERVER_KEY, cmsgpack.pack(server), 'EX', SERVER_SECONDS)
end

local function begin_trial(server, size)
  server.trials = server.trials + 1
  server.trial = {
    number = server.trials, size = size, latencies = no_latencies(),
    in_flight_sum = 0, most_in_flight = 0, overlaps = 0, least_slots = 1,
  }
  write_server(server)
end

local function one_step_up(server)
  -- Four calls in a row are plain to see in any noise, and many calls at once average it out.
  local is_large = server.level == 1 or (server.level >= 8 and server.failures == 0)
  return server.level * (is_large and 4 or 2)
end

local function places(server) return server.trial and server.trial.size or server.level end

-- Whether one more call may be sent beside `in_flight` others. It may begin a trial.
local function has_room(server, in_flight)
  if in_flight < places(server) then return true end
  local MOST_WHILE_STUCK = 16
  local silence = now - math.max(server.sent_at, server.ended_at)
  if not server.trial and server.calls_until_trial <= 0 then
    begin_trial(server, server.tries_fewer and math.ceil(server.level / 2) or one_step_up(server))
  elseif silence > math.max(1, 3 * server.slowest) then
    -- Calls that hang must not keep all others waiting. Until one has ended, they may just be long.
    local doubled = server.usual.count > 0 and math.min(2 * in_flight, MOST_WHILE_STUCK) or 0
    local size = math.max(one_step_up(server), doubled)
    if size > places(server) then begin_trial(server, size) end
  end
  return in_flight < places(server)
end
