// Main returns while a foreground thread waits for a line of input. That thread then works until
// the file "enough" exists.
using System;
using System.IO;
using System.Threading;

class LateExit
{
    static void Upload()
    {
        Console.ReadLine();
        while (!File.Exists("enough"))
            continue;
    }

    static void Main()
    {
        new Thread(Upload) { Name = "uploader" }.Start();
    }
}
