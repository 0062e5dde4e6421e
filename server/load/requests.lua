-- For wrk. Arguments: the file with the body, and how TIMESTAMP in it varies: `tiled`, `skewed`
-- or `never`. Every reply is checked for its verdict, and for whether the cache gave it.

local orders = { "ijk", "ikj", "jik", "jki", "kij", "kji" }
local threads = {}
local before, after, family, fixed
local count = 0
wrong = 0

-- No two are alike. Those that run k backwards, one in five, are illegal.
local function timestamp(number)
  local loops, tiles = {}, {}
  local variant = math.floor(number / #orders)
  for name in orders[number % #orders + 1]:gmatch(".") do
    local loop = (name == "k" and number % 5 == 0) and "-k" or name
    if family == "tiled" then
      table.insert(tiles, ("floor(%s / %d)"):format(name, 2 + variant % 64))
      variant = math.floor(variant / 64)
    elseif #loops == 1 then
      loop = ("%s + %d * (%s)"):format(loop, variant + 1, loops[1])
    end
    table.insert(loops, loop)
  end
  table.insert(tiles, table.concat(loops, ", "))
  return table.concat(tiles, ", ")
end

function setup(thread)
  table.insert(threads, thread)
end

function init(arguments)
  local body = assert(io.open(arguments[1])):read("*a")
  family = arguments[2]
  before, after = body:match("^(.*)TIMESTAMP(.*)$")
  fixed = wrk.format("POST", nil, nil, body)
end

function request()
  if family == "never" then return fixed end
  count = count + 1
  return wrk.format("POST", nil, nil, before .. timestamp(count) .. after)
end

function response(status, headers, body)
  local lookup = family == "never" and "hit" or "miss"
  if status ~= 200 or headers["x-cache"] ~= lookup or not body:find('legal"', 1, true) then
    wrong = wrong + 1
  end
end

function done(summary, latency)
  local errors = summary.errors
  print(('{"rate": %f, "median": %f, "p99": %f, "wrong": %d}'):format(
    summary.requests / summary.duration * 1e6,
    latency:percentile(50) / 1e3,
    latency:percentile(99) / 1e3,
    threads[1]:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout))
end
