"""Writes the tiny random models beside it, and what transformers makes of them: python write.py

Between them they have every layout, type of weight and option that the crate reads.
"""

import json
import shutil
from pathlib import Path

import torch
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

HERE = Path(__file__).resolve().parent
SPECIAL = ["<s>", "</s>", "<|turn|>"]
LESSON = ["the cat sat on the mat and the cats ate pizza in the rain", "a catalogue of songs about the sea"] * 2
TEXT, CONTINUATION = "The cat sat on the mat, and then", " it ate a crêpe."
CONVERSATION = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": " Hello & <welcome> "},
    {"role": "assistant", "content": "Hi."},
    {"role": "user", "content": "Any cats?"},
]
TEMPLATE = """{{ bos_token }}
{% for message in messages %}
    {% if message.role == 'system' and not loop.first %}
        {{ raise_exception('instructions come first') }}
    {% endif %}
<|turn|>{{ message['role'].title() }}: {{ message.content.strip() }}{{ eos_token }}
{% endfor %}
{% if add_generation_prompt and tools is none %}<|turn|>Assistant:{% endif %}
"""

LLAMA = dict(hidden_size=16, intermediate_size=24, num_hidden_layers=2, num_attention_heads=4, num_key_value_heads=2,
             max_position_embeddings=512, tie_word_embeddings=True)
LLAMA3 = dict(rope_type="llama3", factor=8.0, low_freq_factor=1.0, high_freq_factor=4.0, original_max_position_embeddings=64)
MODELS = {
    "gpt2": (torch.float32, dict(n_embd=12, n_layer=2, n_head=3, n_positions=160)),
    "llama": (torch.bfloat16, LLAMA | dict(head_dim=8, rope_theta=500.0, rope_scaling=LLAMA3, tie_word_embeddings=False)),
    "mistral": (torch.bfloat16, LLAMA | dict(num_key_value_heads=1, sliding_window=96, hidden_act="gelu")),
    "qwen2": (torch.float16, LLAMA | dict(rope_scaling=dict(type="linear", factor=2.0))),
}


def byte_level() -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    tokenizer.train_from_iterator(LESSON, trainers.BpeTrainer(vocab_size=280, special_tokens=SPECIAL, initial_alphabet=alphabet))
    return tokenizer


def sentencepiece() -> Tokenizer:
    """As Llama 2's: it adds a start token and a space, drops that space again, and spells rare characters in bytes."""
    pieces = SPECIAL + [f"<0x{byte:02X}>" for byte in range(256)] + list("▁abcdefghijklmnopqrstuvwxyz")
    merges = [("▁", "c"), ("a", "t"), ("▁c", "at"), ("▁", "a"), ("h", "e")]
    vocabulary = {piece: index for index, piece in enumerate(pieces + ["".join(merge) for merge in merges])}
    tokenizer = Tokenizer(models.BPE(vocabulary, merges, byte_fallback=True))
    tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", left=1)]
    tokenizer.decoder = decoders.Sequence(steps)
    return tokenizer


def write(name: str, dtype: torch.dtype, sizes: dict) -> dict:
    folder, inner = HERE / name, sentencepiece() if name == "mistral" else byte_level()
    shutil.rmtree(folder, ignore_errors=True)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=inner, bos_token="<s>", eos_token="</s>")
    tokenizer.chat_template = None if name == "gpt2" else TEMPLATE
    tokenizer.save_pretrained(folder, save_jinja_files=name == "llama")
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    (folder / "special_tokens_map.json").unlink(missing_ok=True)

    end = [1, 2] if name == "llama" else 1
    config = AutoConfig.for_model(name, vocab_size=len(tokenizer), bos_token_id=0, eos_token_id=end, **sizes)
    model = AutoModelForCausalLM.from_config(config)
    torch.manual_seed(0)
    for parameter in model.parameters():
        parameter.data += 0.4 * torch.randn_like(parameter)
    # GPT-2 itself was published without its output layer, and so without a prefix to its names.
    saved = model.transformer if name == "gpt2" else model
    saved.to(dtype).save_pretrained(folder, max_shard_size="20KB" if name == "llama" else "1GB")
    return observe(AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32), tokenizer)


@torch.inference_mode()
def observe(model, tokenizer) -> dict:
    prompt, whole = tokenizer.encode(TEXT), tokenizer.encode(TEXT + CONTINUATION)
    log_probs = model(torch.tensor([whole])).logits[0].log_softmax(-1)

    def generate(**options) -> list[int]:
        return model.generate(torch.tensor([prompt]), min_new_tokens=12, max_new_tokens=12, **options)[0, len(prompt):].tolist()

    return {
        "prompt": prompt,
        "continuation": whole[len(prompt):],
        "log_probs": [round(log_probs[at - 1, whole[at]].item(), 5) for at in range(len(prompt), len(whole))],
        "greedy": generate(repetition_penalty=1.3),
        "beam": generate(num_beams=3, no_repeat_ngram_size=2),
        "chat": tokenizer.chat_template and tokenizer.apply_chat_template(CONVERSATION, add_generation_prompt=True),
    }


lines = [f'"{name}": {json.dumps(write(name, *model))}' for name, model in MODELS.items()]
(HERE / "golden.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
