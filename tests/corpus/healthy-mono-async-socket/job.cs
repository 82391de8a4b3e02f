// Main waits for an asynchronous read. The peer is a sibling process, which answers after 12 s.
using System.IO;
using System.Net;
using System.Net.Sockets;

class Job
{
    static int Main()
    {
        var listener = new TcpListener(IPAddress.Loopback, 0);
        listener.Start();
        File.WriteAllText("port", ((IPEndPoint)listener.LocalEndpoint).Port.ToString());
        using (var peer = listener.AcceptTcpClient())
            return peer.GetStream().ReadAsync(new byte[1], 0, 1).Result == 1 ? 0 : 1;
    }
}
