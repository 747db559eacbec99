-- Reality Bridge for LÖVE, over the native library. No update waits for the network or the disk.
local ffi = require("ffi")

-- packaging/sdk.sh puts the declarations of reality.h here.
local declarations = [[
@REALITY_H@
]]
ffi.cdef(declarations)

---@return any library
---@return string name
local function loadLibrary()
    local file = ffi.os == "Windows" and "reality.dll" or "libreality.so"
    local problems = {}
    -- Beside main.lua, beside the .love file or the program, and then wherever the system looks.
    for _, folder in ipairs({ love.filesystem.getSource() .. "/", love.filesystem.getSourceBaseDirectory() .. "/", "" }) do
        local found, result = pcall(ffi.load, folder .. file)
        if found then return result, folder .. file end
        problems[#problems + 1] = tostring(result)
    end
    error("Reality Bridge cannot load " .. file .. ":\n" .. table.concat(problems, "\n"), 0)
end

local C, libraryName = loadLibrary()
local reality = { version = ffi.string(C.reality_version()) }

---@alias reality.Values table<string, number|boolean|string>
---@alias reality.Position {playerId: string?, cursor: integer?, reports: string?} It belongs in every save.
---@alias reality.Signal {sequence: integer, name: string, source: string, id: string, receivedAtMs: integer, jws: string, values: reality.Values}
---@alias reality.Sender {id: string, connector: string, linkedAtMs: integer, expiresAtMs: integer?}
---@alias reality.Connection {id: string, connector: string, state: string, account: string?, code: string?, url: string?, problem: string?}

---@return string
local function lastError() return ffi.string(C.reality_last_error()) end

--- Raises the library's failure, which is NULL or REALITY_FAILED.
---@param result any
---@return any
local function checked(result)
    if result == nil or result == C.REALITY_FAILED then error(lastError(), 3) end
    return result
end

---@param number any An int64_t, which the protocol keeps within what a Lua number holds.
---@return integer
local function whole(number) return math.floor(tonumber(number) or 0) end

---@param value number|boolean|string
---@return string
local function jsonValue(value)
    if type(value) == "number" then return ("%.17g"):format(value) end
    if type(value) ~= "string" then return tostring(value) end
    return '"' .. value:gsub('[%z\1-\31"\\]', function(c) return ("\\u%04x"):format(c:byte()) end) .. '"'
end

---@param members reality.Values?
---@return string
local function jsonObject(members)
    local parts = {}
    for name, value in pairs(members or {}) do parts[#parts + 1] = jsonValue(name) .. ":" .. jsonValue(value) end
    return "{" .. table.concat(parts, ",") .. "}"
end

--- Whatever holds a handle. The garbage collector frees one that is forgotten.
---@class reality.Owner
---@field handle any
---@field free function
local Owner = {}

--- Also cancels what is under way.
function Owner:destroy()
    if self.handle ~= nil then self.free(ffi.gc(self.handle, nil)) end
    self.handle = nil
end

---@param methods table
---@param handle any
---@param free function
---@return any
local function owning(methods, handle, free)
    if handle == nil then error(lastError(), 3) end
    methods.destroy = Owner.destroy
    return setmetatable({ handle = ffi.gc(handle, free), free = free }, { __index = methods })
end

-- Files

--- Nothing when there is no such file. Waits for the disk.
---@param path string
---@return string?
function reality.readFile(path)
    local capacity = 4096
    while true do
        local bytes = ffi.new("char[?]", capacity)
        local size = whole(checked(C.reality_read_file(path, bytes, capacity)))
        if size == C.REALITY_NO_FILE then return nil end
        if size <= capacity then return ffi.string(bytes, size) end
        capacity = size
    end
end

--- Replaces a file atomically, and waits for the disk.
---@param path string
---@param text string
function reality.writeFile(path, text) checked(C.reality_write_file(path, text, #text)) end

local writer = [[
local declarations, libraryName, path, text = ...
local ffi = require("ffi")
ffi.cdef(declarations)
local C = ffi.load(libraryName)
if C.reality_write_file(path, text, #text) ~= 0 then select(5, ...):push(ffi.string(C.reality_last_error())) end
]]

---@alias reality.Write fun(): boolean?, string? Nothing while it runs; then whether it is on the disk, and why not.

--- The same on a thread of its own.
---@param path string
---@param text string
---@return reality.Write
function reality.startWrite(path, text)
    local thread, problems = love.thread.newThread(writer), love.thread.newChannel()
    thread:start(declarations, libraryName, path, text, problems)
    return function()
        if thread:isRunning() then return nil end
        local problem = problems:peek() or thread:getError()
        return problem == nil, problem
    end
end

-- Pairing

---@class reality.Pairing: reality.Owner
local Pairing = {}

--- If one of `playerId`'s senders confirms the code, the link is that player's. With a `connector`, it pairs by connecting
--- an account there.
---@param address string
---@param gameId string
---@param options {playerId: string?, caFile: string?, connector: string?}?
---@return reality.Pairing
function reality.pair(address, gameId, options)
    local handle = C.reality_pairing_create_with_options(address, gameId, jsonObject(options --[[@as table]]))
    return owning(Pairing, handle, C.reality_pairing_destroy)
end

--- Call it each frame. With its status come the code to show, the link to store, or the problem.
---@return "starting"|"waiting"|"paired"|"failed" status
---@return string? result
---@return string? url Where to enter the code, with a connector.
function Pairing:update()
    local status = C.reality_pairing_update(self.handle)
    if status == C.REALITY_PAIRING_STARTING then return "starting" end
    if status == C.REALITY_PAIRING_WAITING then
        return "waiting", ffi.string(C.reality_pairing_code(self.handle)), ffi.string(C.reality_pairing_url(self.handle))
    end
    if status == C.REALITY_PAIRING_PAIRED then return "paired", ffi.string(C.reality_pairing_link(self.handle)) end
    return "failed", lastError()
end

-- Senders

---@class reality.Request: reality.Owner
---@field read fun(handle: any): any
---@field peek (fun(handle: any): any)?
local Request = {}

---@param handle any
---@param read fun(handle: any): any
---@return reality.Request
local function newRequest(handle, read)
    local request = owning(Request, handle, C.reality_request_destroy)
    request.read = read
    return request
end

--- Call it each frame. With its status come the result, or the problem.
---@return "pending"|"done"|"failed" status
---@return any result
function Request:update()
    local status = C.reality_request_update(self.handle)
    if status == C.REALITY_REQUEST_PENDING then return "pending", self.peek and self.peek(self.handle) end
    if status == C.REALITY_REQUEST_DONE then return "done", self.read(self.handle) end
    return "failed", lastError()
end

--- Its result is `{code, expiresAtMs}`. Whoever sends the code to a connector becomes a sender.
---@param link string
---@return reality.Request
function reality.linkCode(link)
    return newRequest(C.reality_request_create_link_code(link), function(handle)
        local result = C.reality_request_link_code(handle)
        return { code = ffi.string(result.code), expiresAtMs = whole(result.expires_at_ms) }
    end)
end

--- Its result is a list of `reality.Sender`.
---@param link string
---@return reality.Request
function reality.listSenders(link)
    return newRequest(C.reality_request_create_list_senders(link), function(handle)
        local senders = {}
        while true do
            local sender = C.reality_request_sender(handle, #senders)
            if sender == nil then return senders end
            senders[#senders + 1] = {
                id = ffi.string(sender.id),
                connector = ffi.string(sender.connector),
                linkedAtMs = whole(sender.linked_at_ms),
                expiresAtMs = sender.expires_at_ms ~= 0 and whole(sender.expires_at_ms) or nil,
            }
        end
    end)
end

---@param link string
---@param id string
---@return reality.Request
function reality.dropSender(link, id)
    return newRequest(C.reality_request_create_drop_sender(link, id), function() end)
end

-- Connections

local connectionStates = { [0] = "starting", "waiting", "connected", "failed" }

---@param handle any
---@return reality.Connection[]
local function readConnections(handle)
    local connections = {}
    while true do
        local found = C.reality_request_connection(handle, #connections)
        if found == nil then return connections end
        local connection = { state = connectionStates[whole(found.state)] }
        for _, name in ipairs({ "id", "connector", "account", "code", "url", "problem" }) do
            if found[name][0] ~= 0 then connection[name] = ffi.string(found[name]) end
        end
        connections[#connections + 1] = connection
    end
end

--- Its result is a `reality.Connection`, which already comes while it is pending, once there is a code to show.
---@param link string
---@param connector string
---@return reality.Request
function reality.connect(link, connector)
    local request = newRequest(C.reality_request_create_connect(link, connector), function(handle) return readConnections(handle)[1] end)
    request.peek = request.read
    return request
end

--- Its result is a list of `reality.Connection`.
---@param link string
---@return reality.Request
function reality.listConnections(link) return newRequest(C.reality_request_create_list_connections(link), readConnections) end

--- The bridge revokes the account's token.
---@param link string
---@param id string
---@return reality.Request
function reality.endConnection(link, id)
    return newRequest(C.reality_request_create_end_connection(link, id), function() end)
end

-- The client

---@class reality.ClientOptions
---@field save fun(position: reality.Position): reality.Write Starts to write the world and this position, as one.
---@field log fun(line: string)?
---@field pollOnly boolean?
---@field fromNow boolean?

---@class reality.Client: reality.Owner
---@field options reality.ClientOptions
---@field saving reality.Write?
local Client = {}

---@param link string
---@param manifest string The JSON that the bridge was given.
---@param options reality.ClientOptions
---@return reality.Client
function reality.newClient(link, manifest, options)
    if type(options) ~= "table" or type(options.save) ~= "function" then
        error("options.save: a signal is acknowledged only once it is saved", 2)
    end
    local chosen = jsonObject({ pollOnly = options.pollOnly, fromNow = options.fromNow })
    local client = owning(Client, C.reality_client_create(link, manifest, chosen), C.reality_client_destroy)
    client.options = options
    return client
end

--- Whenever a save is loaded. A new game has no position.
---@param position reality.Position?
function Client:enterGame(position)
    position = position or {}
    checked(C.reality_client_enter_game_with_reports(self.handle, position.playerId, position.cursor or 0, position.reports))
end

function Client:leaveGame() checked(C.reality_client_leave_game(self.handle)) end

--- Ask whenever you save: it also moves without a signal.
---@return reality.Position
function Client:position()
    local at = checked(C.reality_client_position(self.handle))
    local position = { playerId = ffi.string(at.player_id), cursor = whole(at.cursor) }
    position.reports = ffi.string(checked(C.reality_client_reports(self.handle)))
    return position
end

--- Call it each frame, also while the game is paused.
function Client:update()
    local log = self.options.log or print
    if self.saving then
        local durable, problem = self.saving()
        if problem then log(problem) end
        if durable ~= nil then
            self.saving = nil
            checked(C.reality_client_end_save(self.handle, durable and 1 or 0))
        end
    end
    checked(C.reality_client_update(self.handle))
    if C.reality_client_begin_save(self.handle) == 1 then
        local started, write = pcall(self.options.save, self:position())
        local problem = started and "options.save returned no write" or tostring(write)
        self.saving = started and write or function() return false, problem end
    end
    while true do
        local line = C.reality_client_next_log(self.handle)
        if line == nil then return end
        log(ffi.string(line))
    end
end

---@param list any
---@return reality.Values
local function valuesIn(list)
    local values, index = {}, 0
    while list[index] ~= nil do
        local value, name = list[index], ffi.string(list[index].name)
        if value.text ~= nil then
            values[name] = ffi.string(value.text)
        elseif value.type == C.REALITY_VALUE_BOOLEAN then
            values[name] = value.integer ~= 0
        else
            values[name] = value.number
        end
        index = index + 1
    end
    return values
end

--- For a `for` loop. The position passes each signal as it is given, so apply it before the next update.
---@return fun(): reality.Signal?
function Client:signals()
    return function()
        local signal = C.reality_client_next_signal(self.handle)
        if signal == nil then return nil end
        return {
            sequence = whole(signal.sequence),
            name = ffi.string(signal.name),
            source = ffi.string(signal.source),
            id = ffi.string(signal.id),
            receivedAtMs = whole(signal.received_at_ms),
            jws = ffi.string(signal.jws),
            values = valuesIn(signal.values),
        }
    end
end

--- The game has taken this signal and cannot use it. Call it before the next update.
---@param signal reality.Signal
function Client:decline(signal) checked(C.reality_client_decline(self.handle, signal.sequence)) end

--- Tells the bridge, once a save holds it.
---@param name string
---@param values reality.Values?
function Client:report(name, values) checked(C.reality_client_report(self.handle, name, jsonObject(values))) end

--- True, once, when the player was reset: start a new game. Ask each frame, after the signals.
---@return boolean
function Client:takeReset() return C.reality_client_take_reset(self.handle) == 1 end

--- reality.h explains each member.
---@return {status: string, received: integer, delivered: integer, durable: integer, skipped: integer, lost: integer, refused: integer, polling: boolean, settled: boolean, linkRejected: boolean}
function Client:progress()
    local at = checked(C.reality_client_progress(self.handle))
    return {
        status = ffi.string(C.reality_status_name(at.status)),
        received = whole(at.received),
        delivered = whole(at.delivered),
        durable = whole(at.durable),
        skipped = whole(at.skipped),
        lost = whole(at.lost),
        refused = whole(at.refused),
        polling = at.polling == 1,
        settled = at.settled == 1,
        linkRejected = C.reality_client_link_rejected(self.handle) == 1,
    }
end

--- On a mismatch: gives the save to the link's player.
function Client:relink() checked(C.reality_client_relink(self.handle)) end

--- Stops, and tells the bridge that the link is over.
function Client:unlink() checked(C.reality_client_unlink(self.handle)) end

--- Stops reading. Go on updating until `settled`.
function Client:stop() checked(C.reality_client_stop(self.handle)) end

return reality
