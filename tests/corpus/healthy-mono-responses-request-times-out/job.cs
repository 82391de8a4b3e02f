using System;
using System.Collections.Generic;
using System.Net;

class Job {
    static List<WebResponse> failures = new List<WebResponse>();

    static void Main() {
        for (int attempt = 0; attempt < 6; attempt++) {
            var request = (HttpWebRequest)WebRequest.Create("http://127.0.0.1:8471/feed");
            request.Proxy = null;
            request.Timeout = 12000;
            try {
                failures.Add(request.GetResponse());
            } catch (WebException) {
                return;
            }
            Console.WriteLine("not ready, attempt " + attempt);
        }
    }
}
