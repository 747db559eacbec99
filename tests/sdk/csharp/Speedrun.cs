// Takes a game's file, its options and inputs, and prints a line of JSON for each question to the engine.
using System;
using System.IO;
using System.Linq;
using Reality;

static class Speedrun
{
    static void Main(string[] arguments)
    {
        string content = File.ReadAllText(arguments[0]);
        Console.WriteLine(Game.Check(content));
        using (var game = new Game(content, arguments[1]))
        {
            game.Start();
            Console.WriteLine($"\"{game.TargetAt(560.5, 200)}\"");
            Console.WriteLine(game.Path("\"bell\""));
            Console.WriteLine(game.Solve());
            foreach (string input in arguments.Skip(2)) game.Input(input);
            Console.WriteLine(game.Verify(game.Run()));
        }
    }
}
