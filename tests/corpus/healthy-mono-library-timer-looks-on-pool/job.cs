using System;

class Job
{
    static void Main()
    {
        Console.ReadLine();
        LockFile.Acquire("index.lock").WaitOne();
        Environment.Exit(0);
    }
}
