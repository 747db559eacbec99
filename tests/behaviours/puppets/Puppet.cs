// The table's game, on the C# binding. table.mjs describes it.
using System;
using System.Threading;
using Reality;

static class Puppet
{
    static string folder;
    static long sum;
    static Position saved;

    static string Read(string name) => Library.ReadFile(folder + "/" + name);

    static void Fail(string problem)
    {
        Console.WriteLine("failed " + problem);
        Environment.Exit(1);
    }

    static void Pair(string address, string caFile, string connector = null)
    {
        var pairing = new Pairing(address, "vault", saved.PlayerId, caFile, connector);
        for (var status = PairingStatus.Starting; status != PairingStatus.Paired; Thread.Sleep(10))
        {
            PairingStatus before = status;
            status = pairing.Update();
            if (status == PairingStatus.Failed) Fail(pairing.Problem);
            if (status == PairingStatus.Waiting && status != before) Console.WriteLine($"code {pairing.Code} {pairing.Url}");
        }
        Library.WriteFileAsync(folder + "/link.json", pairing.Link).Wait();
    }

    static T Finish<T>(T request) where T : Request
    {
        while (request.Update() == RequestStatus.Pending) Thread.Sleep(10);
        if (request.Problem != null) Fail(request.Problem);
        return request;
    }

    static void ShowConnections(ConnectionRequest request)
    {
        while (request.Update() == RequestStatus.Pending && request.Connections.Count == 0) Thread.Sleep(10);
        if (request.Update() == RequestStatus.Pending) Console.WriteLine($"code {request.Connections[0].Code} {request.Connections[0].Url}");
        foreach (Connection it in Finish(request).Connections)
            Console.WriteLine($"connection {it.Id} {it.Connector} {it.State.ToString().ToLowerInvariant()} {it.Account} {it.Problem}");
    }

    static void Play(string link, bool relinks)
    {
        var client = new Client(link, Read("manifest.json"));
        client.Save = () =>
        {
            Position at = client.Position;
            return Library.WriteFileAsync(folder + "/saves/save.txt", $"{sum} {at.Cursor} {at.PlayerId}\n{at.Reports}");
        };
        client.Log += Console.Error.WriteLine;
        client.EnterGame(saved);
        for (string told = ""; ; Thread.Sleep(10))
        {
            client.Update();
            while (client.TryTake(out Signal signal))
            {
                long count = signal.Value("count", 0L);
                Console.WriteLine($"signal {count} {signal.Value("who", "nobody")}");
                sum += count;
                if (count == 0) client.Decline(signal);
                if (count >= 100) client.Report("opened", "{\"count\":" + count + "}");
            }
            if (client.TakeReset()) sum = 0;
            Progress progress = client.Progress;
            string status = "status " + progress.Status.ToString().ToLowerInvariant() + (progress.Polling ? " polling" : "") +
                (client.LinkRejected ? " rejected" : "") + ", skipped " + progress.Skipped;
            if (status != told) Console.WriteLine(told = status);
            if (progress.Status == ClientStatus.Mismatch && relinks) client.Relink();
        }
    }

    static void Main(string[] words)
    {
        Console.OutputEncoding = new System.Text.UTF8Encoding(false);
        folder = words[1];
        string[] save = Read("saves/save.txt")?.Split(new[] { ' ', '\n' }, 4);
        if (save != null)
        {
            sum = long.Parse(save[0]);
            saved = new Position { Cursor = long.Parse(save[1]), PlayerId = save[2], Reports = save[3] };
        }
        string link = Read("link.json");
        if (words[0] == "pair") Pair(words[2], words.Length > 3 ? words[3] : null);
        if (words[0] == "play") Play(link, words.Length > 2);
        if (words[0] == "link-code") Console.WriteLine("code " + Finish(SenderRequest.LinkCode(link)).Code.Code);
        if (words[0] == "drop") Finish(SenderRequest.Drop(link, words[2]));
        if (words[0] == "pair-by") Pair(words[2], null, "twitch");
        if (words[0] == "connect") ShowConnections(ConnectionRequest.Connect(link, words[2]));
        if (words[0] == "connections") ShowConnections(ConnectionRequest.List(link));
        if (words[0] == "end") Finish(ConnectionRequest.End(link, words[2]));
        if (words[0] != "senders") return;
        foreach (Sender sender in Finish(SenderRequest.List(link)).Senders) Console.WriteLine($"sender {sender.Id} {sender.Connector}");
    }
}
