"""A small local language model takes a seat. It needs `pip install transformers`."""

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

import pyramid_envs as pe

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"  # or any other chat model, or a folder


class LocalModel:
    """Every prompt begins with the same rules, so only what follows them is read afresh."""

    def __init__(self, name: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
        self.cache, self.read = DynamicCache(), list[int]()

    def __call__(self, prompt: str) -> str:
        chat = [{"role": "user", "content": prompt}]
        text = self.tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
        given = self.tokenizer(text, return_tensors="pt", add_special_tokens=False)
        tokens = given.input_ids[0].tolist()
        alike = [a == b for a, b in zip(self.read, tokens[:-1], strict=False)]
        shared = [*alike, False].index(False)
        if stale := self.cache.get_seq_length() - shared:
            self.cache.crop(-stale)
        self.read = tokens
        said = self.model.generate(**given, cache=self.cache, max_new_tokens=12)
        return self.tokenizer.decode(said[0, len(tokens) :], skip_special_tokens=True)


def main(game: str = "snowman", games: int = 2) -> None:
    bot = pe.TextBot(LocalModel(MODEL), retries=1)
    found = pe.score(bot, game, games)
    print(found, *found.results, sep="\n")
    print(f"{bot.unreadable} of {bot.asked} moves were made at random, after unreadable answers.")


if __name__ == "__main__":
    main()
