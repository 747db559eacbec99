-- The table's game, on the LÖVE module. table.mjs describes it.
local reality = require("reality")

local folder, sum, saved = "", 0, {}

local function read(name) return reality.readFile(folder .. "/" .. name) end

local function finish(job)
    local told
    while true do
        local status, result, url = job:update()
        if status == "failed" then error(result, 0) end
        if status == "done" or status == "paired" then return result end
        if status == "pending" and result then result, url = result.code, result.url end
        if result and told ~= result then print("code " .. result .. " " .. url) end
        told = result
        love.timer.sleep(0.01)
    end
end

local verbs = {}

function verbs.pair(address, caFile)
    reality.writeFile(folder .. "/link.json", finish(reality.pair(address, "vault", { playerId = saved.playerId, caFile = caFile })))
end

verbs["link-code"] = function() print("code " .. finish(reality.linkCode(read("link.json"))).code) end

function verbs.drop(id) finish(reality.dropSender(read("link.json"), id)) end

function verbs.senders()
    for _, sender in ipairs(finish(reality.listSenders(read("link.json")))) do print("sender " .. sender.id .. " " .. sender.connector) end
end

verbs["pair-by"] = function(address)
  reality.writeFile(folder .. "/link.json", finish(reality.pair(address, "vault", { connector = "twitch" })))
end

local function show(it) print(("connection %s %s %s %s %s"):format(it.id, it.connector, it.state, it.account, it.problem or "")) end

function verbs.connect(connector) show(finish(reality.connect(read("link.json"), connector))) end

function verbs.connections()
    for _, connection in ipairs(finish(reality.listConnections(read("link.json")))) do show(connection) end
end

verbs["end"] = function(id) finish(reality.endConnection(read("link.json"), id)) end

function verbs.play(relinks)
    local client = reality.newClient(read("link.json"), read("manifest.json"), {
        log = function(line) io.stderr:write(line, "\n") end,
        save = function(at)
            return reality.startWrite(folder .. "/saves/save.txt", ("%d %d %s\n%s"):format(sum, at.cursor, at.playerId, at.reports))
        end,
    })
    client:enterGame(saved)
    local told
    while true do
        client:update()
        for signal in client:signals() do
            local count = signal.values.count or 0
            print(("signal %d %s"):format(count, signal.values.who or "nobody"))
            sum = sum + count
            if count == 0 then client:decline(signal) end
            if count >= 100 then client:report("opened", { count = count }) end
        end
        if client:takeReset() then sum = 0 end
        local progress = client:progress()
        local notes = (progress.polling and " polling" or "") .. (progress.linkRejected and " rejected" or "")
        local status = ("status %s%s, skipped %d"):format(progress.status, notes, progress.skipped)
        if status ~= told then print(status) end
        told = status
        if progress.status == "mismatch" and relinks then client:relink() end
        love.timer.sleep(0.01)
    end
end

function love.load(words)
    io.stdout:setvbuf("no")
    folder = words[2]
    local count, cursor, playerId, reports = (read("saves/save.txt") or ""):match("^(%d+) (%d+) (%S*)\n(.*)$")
    if count then sum, saved = tonumber(count), { cursor = tonumber(cursor), playerId = playerId, reports = reports } end
    local worked, problem = pcall(verbs[words[1]], words[3], words[4])
    if not worked then print("failed " .. tostring(problem)) end
    os.exit(worked and 0 or 1)
end
