"""The peers of pretrained.py. Both compute in float32, and take the options of transformers' generate."""

import time
from itertools import takewhile
from pathlib import Path

import torch
import transformers

transformers.logging.set_verbosity_error()


def seconds(work, *arguments) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


class Transformers:
    def __init__(self, folder: str):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        self.model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)

    def encode(self, prompt: str | list) -> list[int]:
        """A prompt is text, messages or tokens."""
        if isinstance(prompt, str):
            return self.tokenizer.encode(prompt)
        if isinstance(prompt[0], dict):
            return self.tokenizer.apply_chat_template(prompt, add_generation_prompt=True, return_dict=False)
        return prompt

    @torch.inference_mode()
    def generate(self, prompts: list, options: dict) -> list[list[int]]:
        """Only prompts of one length share a batch, since padding would count towards the penalties."""
        prompts, end, replies = [tuple(self.encode(prompt)) for prompt in prompts], self.tokenizer.eos_token_id, {}
        for length in {len(prompt) for prompt in prompts}:
            batch = [prompt for prompt in prompts if len(prompt) == length]
            ids = torch.tensor(batch)
            texts = self.model.generate(ids, attention_mask=torch.ones_like(ids), pad_token_id=end, **options)
            replies |= zip(batch, texts[:, length:].tolist())
        return [list(takewhile(lambda token: token != end, replies[prompt])) for prompt in prompts]


class CTranslate2:
    def __init__(self, folder: str, converted: Path):
        import ctranslate2

        if not converted.exists():
            ctranslate2.converters.TransformersConverter(folder).convert(str(converted))
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        self.model = ctranslate2.Generator(str(converted), compute_type="float32", intra_threads=torch.get_num_threads())

    def generate(self, prompts: list[list[int]], options: dict) -> list[list[int]]:
        results = self.model.generate_batch(
            [self.tokenizer.convert_ids_to_tokens(prompt) for prompt in prompts],
            beam_size=options["num_beams"],
            min_length=options["min_new_tokens"],
            max_length=options["max_new_tokens"],
            include_prompt_in_result=False,
        )
        return [result.sequences_ids[0] for result in results]
