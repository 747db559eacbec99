// Reality Bridge for C#, over the native library.
// Use each object from one thread at a time. No Update waits for the network or the disk.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading.Tasks;

namespace Reality
{
    public enum PairingStatus { Starting, Waiting, Paired, Failed }

    public enum RequestStatus { Pending, Done, Failed }

    public enum ConnectionState { Starting, Waiting, Connected, Failed }

    public enum ClientStatus { Waiting, Connecting, Open, Retrying, Mismatch, Revoked, Closed }

    /// <summary>How far a game has got in a player's signals. It belongs in every save.</summary>
    public struct Position
    {
        public string PlayerId;
        public long Cursor;
        /// <summary>JSON. A game that reports or declines must save it too.</summary>
        public string Reports;
    }

    public struct Signal
    {
        public long Sequence, ReceivedAtMs;
        public string Name, Source, Id, Jws;

        /// <summary>By name: a long, a double, a bool or a string, as the manifest declares.</summary>
        public IReadOnlyDictionary<string, object> Values;

        /// <summary>The value of that name, as in Value("count", 1), or else the fallback.</summary>
        public T Value<T>(string name, T fallback) =>
            Values != null && Values.TryGetValue(name, out object value) &&
            (value is string) == (typeof(T) == typeof(string))
                ? (T)Convert.ChangeType(value, typeof(T))
                : fallback;
    }

    /// <summary>Whoever sends it to a connector becomes a sender of the link's player.</summary>
    public struct LinkCode
    {
        public long ExpiresAtMs;
        public string Code;
    }

    /// <summary>An outside account that is tied to a player. ExpiresAtMs is 0 when that does not end.</summary>
    public struct Sender
    {
        public long LinkedAtMs, ExpiresAtMs;
        public string Id, Connector;
    }

    /// <summary>An account, such as a Twitch channel, whose events go to the player. A text that does not apply is empty.</summary>
    public struct Connection
    {
        public long ExpiresAtMs;
        public ConnectionState State;
        public string Id, Connector, Account, Code, Url, Problem;
    }

    /// <summary>reality.h explains each member.</summary>
    public struct Progress
    {
        public long Received, Delivered, Durable, Skipped, Lost, Refused;
        public ClientStatus Status;
        public bool Polling, Settled;
    }

    public static class Library
    {
        public static string Version => Native.Text(Native.reality_version());

        /// <summary>Null when there is no such file. It also finishes a write that a crash cut short.</summary>
        public static string ReadFile(string path)
        {
            const long NoFile = -2;
            for (var bytes = new byte[4096]; ; )
            {
                long size = Native.reality_read_file(Native.Utf8(path), bytes, (UIntPtr)bytes.Length);
                if (size == NoFile) return null;
                if (size < 0) throw new RealityException();
                if (size <= bytes.Length) return Encoding.UTF8.GetString(bytes, 0, (int)size);
                bytes = new byte[size];
            }
        }

        /// <summary>Replaces a file atomically and syncs it, on a thread of the pool.</summary>
        public static Task WriteFileAsync(string path, string text) =>
            WriteFileAsync(path, Encoding.UTF8.GetBytes(text));

        public static Task WriteFileAsync(string path, byte[] bytes) =>
            Task.Run(() => Native.Check(Native.reality_write_file(Native.Utf8(path), bytes, (UIntPtr)bytes.Length)));
    }

    /// <summary>Gets this device a link. Dispose of it to cancel.</summary>
    public sealed class Pairing : IDisposable
    {
        readonly PairingHandle handle;

        /// <summary>Pass the save's player: if one of its senders confirms the code, the save goes on. With a
        /// connector, it pairs by connecting an account there.</summary>
        public Pairing(string bridgeUrl, string gameId, string playerId = null, string caFile = null, string connector = null)
        {
            string options = "{\"playerId\":" + Native.JsonString(playerId ?? "") +
                ",\"connector\":" + Native.JsonString(connector ?? "") +
                (caFile == null ? "}" : ",\"caFile\":" + Native.JsonString(caFile) + "}");
            handle = new PairingHandle(Native.reality_pairing_create_with_options(
                Native.Utf8(bridgeUrl), Native.Utf8(gameId), Native.Utf8(options)));
        }

        public string Code => Native.Text(Native.reality_pairing_code(handle), handle);

        /// <summary>Where to enter the code. Empty without a connector.</summary>
        public string Url => Native.Text(Native.reality_pairing_url(handle), handle);

        /// <summary>Once paired. It holds a secret: keep it apart from saves and logs.</summary>
        public string Link => Native.Text(Native.Check(Native.reality_pairing_link(handle)), handle);

        /// <summary>Why the pairing failed.</summary>
        public string Problem { get; private set; }

        /// <summary>Call it each frame.</summary>
        public PairingStatus Update()
        {
            int status = Native.reality_pairing_update(handle);
            if (status >= 0) return (PairingStatus)status;
            Problem = Native.Text(Native.reality_last_error());
            return PairingStatus.Failed;
        }

        public void Dispose() => handle.Dispose();
    }

    /// <summary>Dispose of it to cancel.</summary>
    public abstract class Request : IDisposable
    {
        internal readonly RequestHandle handle;

        internal Request(IntPtr created) { handle = new RequestHandle(created); }

        /// <summary>Why the request failed.</summary>
        public string Problem { get; private set; }

        /// <summary>Call it each frame.</summary>
        public RequestStatus Update()
        {
            int status = Native.reality_request_update(handle);
            if (status >= 0) return (RequestStatus)status;
            Problem = Native.Text(Native.reality_last_error());
            return RequestStatus.Failed;
        }

        public void Dispose() => handle.Dispose();
    }

    /// <summary>One request about a player's senders, tried once.</summary>
    public sealed class SenderRequest : Request
    {
        SenderRequest(IntPtr created) : base(created) { }

        public static SenderRequest LinkCode(string link) =>
            new SenderRequest(Native.reality_request_create_link_code(Native.Utf8(link)));

        public static SenderRequest List(string link) =>
            new SenderRequest(Native.reality_request_create_list_senders(Native.Utf8(link)));

        public static SenderRequest Drop(string link, string senderId) =>
            new SenderRequest(Native.reality_request_create_drop_sender(Native.Utf8(link), Native.Utf8(senderId)));

        /// <summary>Once LinkCode is done.</summary>
        public LinkCode Code
        {
            get
            {
                IntPtr at = Native.Check(Native.reality_request_link_code(handle));
                return new LinkCode { ExpiresAtMs = Marshal.ReadInt64(at, 0), Code = Native.TextAt(at, 8, handle) };
            }
        }

        /// <summary>Empty until List is done.</summary>
        public List<Sender> Senders
        {
            get
            {
                var senders = new List<Sender>();
                for (IntPtr at; (at = Native.reality_request_sender(handle, senders.Count)) != IntPtr.Zero;)
                {
                    senders.Add(new Sender
                    {
                        LinkedAtMs = Marshal.ReadInt64(at, 0),
                        ExpiresAtMs = Marshal.ReadInt64(at, 8),
                        Id = Native.TextAt(at, 16, handle),
                        Connector = Native.TextAt(at, 16 + IntPtr.Size, handle),
                    });
                }
                return senders;
            }
        }
    }

    /// <summary>One request about a player's connections.</summary>
    public sealed class ConnectionRequest : Request
    {
        ConnectionRequest(IntPtr created) : base(created) { }

        /// <summary>It is pending until the account is connected.</summary>
        public static ConnectionRequest Connect(string link, string connector) =>
            new ConnectionRequest(Native.reality_request_create_connect(Native.Utf8(link), Native.Utf8(connector)));

        public static ConnectionRequest List(string link) =>
            new ConnectionRequest(Native.reality_request_create_list_connections(Native.Utf8(link)));

        /// <summary>The bridge revokes the account's token.</summary>
        public static ConnectionRequest End(string link, string connectionId) =>
            new ConnectionRequest(Native.reality_request_create_end_connection(Native.Utf8(link), Native.Utf8(connectionId)));

        /// <summary>Those that List has found. For Connect, the new one, as soon as it has a code to show.</summary>
        public List<Connection> Connections
        {
            get
            {
                var connections = new List<Connection>();
                for (IntPtr at; (at = Native.reality_request_connection(handle, connections.Count)) != IntPtr.Zero;)
                {
                    Func<int, string> text = place => Native.TextAt(at, 16 + place * IntPtr.Size, handle);
                    connections.Add(new Connection
                    {
                        ExpiresAtMs = Marshal.ReadInt64(at, 0),
                        State = (ConnectionState)Marshal.ReadInt64(at, 8),
                        Id = text(0),
                        Connector = text(1),
                        Account = text(2),
                        Code = text(3),
                        Url = text(4),
                        Problem = text(5),
                    });
                }
                return connections;
            }
        }
    }

    /// <summary>Brings a player's signals into a game, and acknowledges them once they are saved.</summary>
    public sealed class Client : IDisposable
    {
        readonly ClientHandle handle;
        Task saving;

        /// <summary>For a game with its own state.</summary>
        public Client(string link, string manifest, string options = null)
        {
            handle = new ClientHandle(
                Native.reality_client_create(Native.Utf8(link), Native.Utf8(manifest), Native.Utf8(options)));
        }

        /// <summary>For a game on the engine, which takes the signals itself.</summary>
        public Client(string link, Game game, string options = null)
        {
            handle = new ClientHandle(
                Native.reality_client_create_for_game(Native.Utf8(link), game.Handle, Native.Utf8(options)));
        }

        /// <summary>
        /// Called from Update when a save is due. Take a snapshot at once, Position included, and return a task
        /// that ends when it is synced to the disk. Update throws without one, unless the game has a "savePath".
        /// </summary>
        public Func<Task> Save { get; set; }

        /// <summary>Called from Update with lines for people.</summary>
        public event Action<string> Log;

        // Members are read by offset, so that a frame allocates nothing.
        public Progress Progress
        {
            get
            {
                IntPtr at = Native.Check(Native.reality_client_progress(handle));
                var progress = new Progress
                {
                    Received = Marshal.ReadInt64(at, 0),
                    Delivered = Marshal.ReadInt64(at, 8),
                    Durable = Marshal.ReadInt64(at, 16),
                    Skipped = Marshal.ReadInt64(at, 24),
                    Lost = Marshal.ReadInt64(at, 32),
                    Refused = Marshal.ReadInt64(at, 40),
                    Status = (ClientStatus)Marshal.ReadInt32(at, 48),
                    Polling = Marshal.ReadInt32(at, 52) != 0,
                    Settled = Marshal.ReadInt32(at, 56) != 0,
                };
                GC.KeepAlive(handle);
                return progress;
            }
        }

        /// <summary>The bridge refuses the link and may yet take it again. Keep it; you may offer to pair.</summary>
        public bool LinkRejected => Native.reality_client_link_rejected(handle) == 1;

        /// <summary>Read it whenever you save: it also moves without a signal.</summary>
        public Position Position
        {
            get
            {
                IntPtr at = Native.Check(Native.reality_client_position(handle));
                var position = new Position { Cursor = Marshal.ReadInt64(at, 0), PlayerId = TextAt(at, 8) };
                position.Reports = Native.Text(Native.Check(Native.reality_client_reports(handle)), handle);
                return position;
            }
        }

        /// <summary>Whenever a save is loaded. A new game has the default position.</summary>
        public void EnterGame(Position position = default(Position)) =>
            Native.Check(Native.reality_client_enter_game_with_reports(
                handle, Native.Utf8(position.PlayerId), position.Cursor, Native.Utf8(position.Reports)));

        public void LeaveGame() => Native.Check(Native.reality_client_leave_game(handle));

        /// <summary>Call it each frame, also while the game is paused.</summary>
        public void Update()
        {
            if (Save == null && Native.reality_client_needs_saves(handle) == 1)
                throw new InvalidOperationException("Set Client.Save: a signal is acknowledged only once it is saved.");
            if (saving != null && saving.IsCompleted) EndSave();
            Native.Check(Native.reality_client_update(handle));
            if (Native.reality_client_begin_save(handle) == 1) BeginSave();
            for (string line; (line = Native.Text(Native.reality_client_next_log(handle), handle)) != null;)
                Log?.Invoke(line);
        }

        /// <summary>The position has then passed the signal, so apply it before the next Update or save.</summary>
        public bool TryTake(out Signal signal)
        {
            signal = default(Signal);
            IntPtr at = Native.reality_client_next_signal(handle);
            if (at == IntPtr.Zero) return false;
            signal.Sequence = Marshal.ReadInt64(at, 0);
            signal.ReceivedAtMs = Marshal.ReadInt64(at, 8);
            signal.Name = TextAt(at, 16);
            signal.Source = TextAt(at, 16 + IntPtr.Size);
            signal.Id = TextAt(at, 16 + 2 * IntPtr.Size);
            signal.Jws = TextAt(at, 16 + 3 * IntPtr.Size);
            signal.Values = ValuesAt(Marshal.ReadIntPtr(at, 16 + 4 * IntPtr.Size));
            return true;
        }

        /// <summary>The game has taken this signal and cannot use it. Call it before the next Update.</summary>
        public void Decline(Signal signal) => Native.Check(Native.reality_client_decline(handle, signal.Sequence));

        /// <summary>Tells the bridge, once a save holds it. <c>values</c> is a JSON object.</summary>
        public void Report(string name, string values = null) =>
            Native.Check(Native.reality_client_report(handle, Native.Utf8(name), Native.Utf8(values)));

        /// <summary>True, once, when the player was reset: start a new game. Ask each frame, after TryTake.</summary>
        public bool TakeReset() => Native.reality_client_take_reset(handle) == 1;

        /// <summary>For a program without frames: sleeps until an Update is due.</summary>
        public void Wait(int timeoutMs) => Native.Check(Native.reality_client_wait(handle, timeoutMs));

        public void Relink() => Native.Check(Native.reality_client_relink(handle));

        public void Unlink() => Native.Check(Native.reality_client_unlink(handle));

        public void Stop() => Native.Check(Native.reality_client_stop(handle));

        public void Dispose() => handle.Dispose();

        string TextAt(IntPtr at, int offset) => Native.TextAt(at, offset, handle);

        Dictionary<string, object> ValuesAt(IntPtr list)
        {
            const int Integer = 0, Number = 1, Boolean = 2;
            var values = new Dictionary<string, object>();
            for (IntPtr at; (at = Marshal.ReadIntPtr(list, values.Count * IntPtr.Size)) != IntPtr.Zero;)
            {
                string name = TextAt(at, 16);
                switch (Marshal.ReadInt32(at, 16 + 2 * IntPtr.Size))
                {
                    case Integer: values.Add(name, Marshal.ReadInt64(at, 0)); break;
                    case Number: values.Add(name, BitConverter.Int64BitsToDouble(Marshal.ReadInt64(at, 8))); break;
                    case Boolean: values.Add(name, Marshal.ReadInt64(at, 0) != 0); break;
                    default: values.Add(name, TextAt(at, 16 + IntPtr.Size)); break;
                }
            }
            GC.KeepAlive(handle);
            return values;
        }

        void BeginSave()
        {
            try
            {
                saving = Save() ?? throw new InvalidOperationException("Save returned no task.");
            }
            catch (Exception error)
            {
                saving = Task.FromException(error);
            }
        }

        void EndSave()
        {
            Task ended = saving;
            saving = null;
            Native.Check(Native.reality_client_end_save(handle, ended.Status == TaskStatus.RanToCompletion ? 1 : 0));
            if (ended.IsFaulted) Log?.Invoke(ended.Exception.GetBaseException().Message);
        }
    }

    /// <summary>A game on the engine. Inputs, effects and views are JSON; docs/c-api.md lists them.</summary>
    public sealed class Game : IDisposable
    {
        internal readonly GameHandle Handle;

        public Game(string content, string options = null)
        {
            Handle = new GameHandle(Native.reality_game_create(Native.Utf8(content), Native.Utf8(options)));
        }

        public void Start() => Native.Check(Native.reality_game_start(Handle));

        public void Load(string save) => Native.Check(Native.reality_game_load(Handle, Native.Utf8(save)));

        /// <summary>Call it each frame, with the game time that has passed.</summary>
        public void Update(int elapsedMs) => Native.Check(Native.reality_game_update(Handle, elapsedMs));

        public void Input(string input) => Native.Check(Native.reality_game_input(Handle, Native.Utf8(input)));

        public bool TryTakeEffect(out string effect) =>
            (effect = Native.Text(Native.reality_game_next_effect(Handle), Handle)) != null;

        public string View() => Native.Text(Native.Check(Native.reality_game_view(Handle)), Handle);

        /// <summary>The player's way to <c>[x, y]</c>, or to a target's id in quotes.</summary>
        public string Path(string to) => Native.Text(Native.Check(Native.reality_game_path(Handle, Native.Utf8(to))), Handle);

        /// <summary>Empty when no target is there.</summary>
        public string TargetAt(double x, double y) =>
            Native.Text(Native.Check(Native.reality_game_target_at(Handle, x, y)), Handle);

        public string Save() => Native.Text(Native.Check(Native.reality_game_save(Handle)), Handle);

        /// <summary>For pairing. Empty until the game has taken a signal.</summary>
        public string PlayerId => Native.Text(Native.Check(Native.reality_game_player_id(Handle)), Handle);

        public string Session() => Native.Text(Native.Check(Native.reality_game_session(Handle)), Handle);

        public string Replay(string session) =>
            Native.Text(Native.Check(Native.reality_game_replay(Handle, Native.Utf8(session))), Handle);

        /// <summary>The sealed run. Empty until its category's finish.</summary>
        public string Run() => Native.Text(Native.Check(Native.reality_game_run(Handle)), Handle);

        public string Verify(string run, string options = null) =>
            Native.Text(Native.Check(Native.reality_game_verify(Handle, Native.Utf8(run), Native.Utf8(options))), Handle);

        public string Solve(string options = null) =>
            Native.Text(Native.Check(Native.reality_game_solve(Handle, Native.Utf8(options))), Handle);

        /// <summary>Finds the mistakes in a game, or in another of its files.</summary>
        public static string Check(string document, string options = null)
        {
            IntPtr check = Native.Check(Native.reality_check_create(Native.Utf8(document), Native.Utf8(options)));
            try { return Native.Text(Native.reality_check_result(check)); }
            finally { Native.reality_check_destroy(check); }
        }

        public void Dispose() => Handle.Dispose();
    }
}
