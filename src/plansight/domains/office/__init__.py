"""The office: RGB-D videos of an actor who carries out sampled intents, with the truth."""
