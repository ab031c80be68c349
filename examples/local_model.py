"""Race prompts, or small models, in batches on this machine's CPU. The questions are generated.

    pip install torch transformers
    python examples/local_model.py prompts
    python examples/local_model.py models

The models come from Hugging Face: 300 MB for the prompts, and 1.5 GB in all.
"""

import argparse
import random
from contextlib import contextmanager
from functools import partial

from bestk_framework import Batched, select_sync

BATCH = 32
MODELS = ["google/flan-t5-small", "google-t5/t5-small", "google/flan-t5-base"]
PROMPTS = {
    "plain": "{story} {question}",
    "question first": "{question} {story}",
    "labelled": "question: {question} context: {story}",
    "instruction": "Read the text and answer the question.\n\n{story}\n\n{question}",
    "one word": "{story}\n\n{question} Answer in one word.",
    "dialogue": "Teacher: {story} {question}\nPupil:",
}


def questions(count):
    """Each is a story of who owns what, a question about it, and the answer."""
    rng, made = random.Random(0), []
    for _ in range(count):
        people = rng.sample(["Anna", "Ben", "Clara", "David", "Emma", "Frank"], 3)
        colours = rng.sample(["red", "blue", "green", "yellow", "black", "white"], 3)
        things = rng.choices(["ball", "cup", "hat", "bag"], k=3)
        facts = zip(people, colours, things, strict=True)
        story = " ".join(f"{who} has a {colour} {thing}." for who, colour, thing in facts)
        giver, taker = rng.sample(range(3), 2)
        story += f" {people[giver]} gives the {things[giver]} to {people[taker]}."
        i = rng.randrange(3)
        question, answer = rng.choice(
            [
                (f"What color was {people[i]}'s {things[i]}?", colours[i]),
                (f"Who has the {colours[i]} {things[i]} now?", people[taker if i == giver else i]),
            ]
        )
        made.append({"story": story, "question": question, "answer": answer})
    return made


@contextmanager
def loaded(name):
    """Gives a function from texts to replies. The model is freed once nobody holds that."""
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSeq2SeqLM.from_pretrained(name)

    def generate(texts):
        batch = tokenizer(texts, padding=True, return_tensors="pt")
        replies = model.generate(**batch, max_new_tokens=2)
        return tokenizer.batch_decode(replies, skip_special_tokens=True)

    yield generate


def score(prompt, generate, cases):
    """1 for each reply that starts with the answer."""
    replies = generate([prompt.format(**case) for case in cases])
    return [
        float(reply.strip().lower().startswith(case["answer"].lower()))
        for reply, case in zip(replies, cases, strict=True)
    ]


def race_prompts(cases, **options):
    """The prompts share one model. It uses every core, so one batch runs at a time."""
    with loaded(MODELS[0]) as generate:
        arms = {
            name: Batched(partial(score, prompt, generate), size=BATCH)
            for name, prompt in PROMPTS.items()
        }
        return select_sync(arms, k=1, cases=cases, scale="0:1", concurrency=1, **options)


def race_models(cases, **options):
    """Only one model is in memory at a time."""
    arms = {
        name: Batched(partial(score, PROMPTS["labelled"]), size=BATCH, load=partial(loaded, name))
        for name in MODELS
    }
    return select_sync(arms, k=1, cases=cases, scale="0:1", concurrency=1, resident=1, **options)


RACES = {"prompts": race_prompts, "models": race_models}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=RACES)
    parser.add_argument("--questions", type=int, default=256)
    given = parser.parse_args()
    print(RACES[given.what](questions(given.questions), progress=True).summary())
