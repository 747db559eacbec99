// reality.h as P/Invoke sees it. Only integers, pointers and byte arrays cross, and nothing calls back, so
// ahead-of-time compilers such as IL2CPP have no stub to generate at run time.
using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Reality
{
    /// <summary>A call that the library refused. The message names the place and the cause.</summary>
    public sealed class RealityException : Exception
    {
        internal RealityException() : base(Native.Text(Native.reality_last_error())) { }
    }

    internal abstract class Handle : SafeHandle
    {
        protected Handle() : base(IntPtr.Zero, true) { }

        public override bool IsInvalid => handle == IntPtr.Zero;
    }

    // Handles are made here, not by the marshaller, whose constructors a code stripper would remove.
    internal sealed class PairingHandle : Handle
    {
        public PairingHandle(IntPtr created) { SetHandle(Native.Check(created)); }

        protected override bool ReleaseHandle() { Native.reality_pairing_destroy(handle); return true; }
    }

    internal sealed class RequestHandle : Handle
    {
        public RequestHandle(IntPtr created) { SetHandle(Native.Check(created)); }

        protected override bool ReleaseHandle() { Native.reality_request_destroy(handle); return true; }
    }

    internal sealed class ClientHandle : Handle
    {
        public ClientHandle(IntPtr created) { SetHandle(Native.Check(created)); }

        protected override bool ReleaseHandle() { Native.reality_client_destroy(handle); return true; }
    }

    internal sealed class GameHandle : Handle
    {
        public GameHandle(IntPtr created) { SetHandle(Native.Check(created)); }

        protected override bool ReleaseHandle() { Native.reality_game_destroy(handle); return true; }
    }

    internal static class Native
    {
#if UNITY_IOS && !UNITY_EDITOR
        const string Library = "__Internal";
#else
        const string Library = "reality";
#endif
        const CallingConvention Cdecl = CallingConvention.Cdecl;

        public static int Check(int result) => result < 0 ? throw new RealityException() : result;

        public static IntPtr Check(IntPtr result) => result == IntPtr.Zero ? throw new RealityException() : result;

        // By hand, because the default on Windows is the local code page.
        public static byte[] Utf8(string text)
        {
            if (text == null) return null;
            if (text.IndexOf('\0') >= 0) throw new ArgumentException("The text holds a zero character.");
            return Encoding.UTF8.GetBytes(text + "\0");
        }

        public static string JsonString(string text)
        {
            var json = new StringBuilder("\"");
            foreach (char c in text)
            {
                if (c < ' ' || c == '"' || c == '\\') json.Append("\\u").Append(((int)c).ToString("x4"));
                else json.Append(c);
            }
            return json.Append('"').ToString();
        }

        public static string Text(IntPtr text)
        {
            if (text == IntPtr.Zero) return null;
            int size = 0;
            while (Marshal.ReadByte(text, size) != 0) size++;
            var bytes = new byte[size];
            Marshal.Copy(text, bytes, 0, size);
            return Encoding.UTF8.GetString(bytes);
        }

        /// <summary>For text that a handle owns, which must not be finalised while it is read.</summary>
        public static string Text(IntPtr text, Handle owner)
        {
            string copy = Text(text);
            GC.KeepAlive(owner);
            return copy;
        }

        public static string TextAt(IntPtr at, int offset, Handle owner) => Text(Marshal.ReadIntPtr(at, offset), owner);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_version();
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_last_error();
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int reality_write_file(byte[] path, byte[] bytes, UIntPtr size);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern long reality_read_file(byte[] path, [Out] byte[] bytes, UIntPtr capacity);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_pairing_create_with_options(byte[] bridgeUrl, byte[] gameId, byte[] options);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern void reality_pairing_destroy(IntPtr pairing);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int reality_pairing_update(PairingHandle pairing);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_pairing_code(PairingHandle pairing);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_pairing_url(PairingHandle pairing);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_pairing_link(PairingHandle pairing);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_request_create_link_code(byte[] link);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_request_create_list_senders(byte[] link);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_request_create_drop_sender(byte[] link, byte[] senderId);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_request_create_connect(byte[] link, byte[] connector);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_request_create_list_connections(byte[] link);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_request_create_end_connection(byte[] link, byte[] connectionId);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_request_connection(RequestHandle request, int index);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern void reality_request_destroy(IntPtr request);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int reality_request_update(RequestHandle request);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_request_link_code(RequestHandle request);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_request_sender(RequestHandle request, int index);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_client_create(byte[] link, byte[] manifest, byte[] options);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_client_create_for_game(byte[] link, GameHandle game, byte[] options);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern void reality_client_destroy(IntPtr client);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int reality_client_update(ClientHandle client);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int reality_client_wait(ClientHandle client, int timeoutMs);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_client_progress(ClientHandle client);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_client_next_log(ClientHandle client);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int reality_client_link_rejected(ClientHandle client);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int reality_client_take_reset(ClientHandle client);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int reality_client_relink(ClientHandle client);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int reality_client_unlink(ClientHandle client);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int reality_client_stop(ClientHandle client);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int reality_client_needs_saves(ClientHandle client);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int reality_client_begin_save(ClientHandle client);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int reality_client_end_save(ClientHandle client, int durable);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int reality_client_enter_game_with_reports(
            ClientHandle client, byte[] playerId, long cursor, byte[] reports);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int reality_client_leave_game(ClientHandle client);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_client_next_signal(ClientHandle client);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_client_position(ClientHandle client);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int reality_client_report(ClientHandle client, byte[] name, byte[] values);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int reality_client_decline(ClientHandle client, long sequence);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_client_reports(ClientHandle client);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_game_create(byte[] content, byte[] options);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern void reality_game_destroy(IntPtr game);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int reality_game_start(GameHandle game);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int reality_game_load(GameHandle game, byte[] save);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int reality_game_update(GameHandle game, int elapsedMs);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int reality_game_input(GameHandle game, byte[] input);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_game_next_effect(GameHandle game);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_game_view(GameHandle game);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_game_save(GameHandle game);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_game_player_id(GameHandle game);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_game_session(GameHandle game);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_game_replay(GameHandle game, byte[] session);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_game_path(GameHandle game, byte[] to);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_game_target_at(GameHandle game, double x, double y);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_game_run(GameHandle game);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_game_verify(GameHandle game, byte[] run, byte[] options);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_game_solve(GameHandle game, byte[] options);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_check_create(byte[] document, byte[] options);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr reality_check_result(IntPtr check);
        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern void reality_check_destroy(IntPtr check);
    }
}
