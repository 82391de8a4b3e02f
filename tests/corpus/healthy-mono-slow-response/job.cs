using System;
using System.Net;

class Job {
    static void Main() {
        for (int attempt = 0; attempt < 6; attempt++) {
            var request = (HttpWebRequest)WebRequest.Create("http://127.0.0.1:8471/" + attempt);
            request.Proxy = null;
            request.Timeout = System.Threading.Timeout.Infinite;
            request.GetResponse().Dispose();
            Console.WriteLine("not ready, attempt " + attempt);
        }
    }
}
