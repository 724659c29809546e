"""The models that heedful is timed against, each set up as its own documentation advises."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pooch

import heedful_export  # noqa: F401  (turns the libraries' telemetry off)

BERT, TOXIC_BERT = "google-bert/bert-base-uncased", "unitary/toxic-bert"
MINILM, XENOVA = "sentence-transformers/all-MiniLM-L6-v2", "Xenova/all-MiniLM-L6-v2"
CACHE = Path(pooch.os_cache("heedful")) / "peers"

Peer = Callable[[Sequence[str]], object]  # it takes a batch of texts


def float_bert() -> Peer:
    """The grooming paper's encoder: float32 BERT, to its last [CLS]."""
    import torch
    from transformers import AutoModel

    torch.set_num_threads(1)
    model, tokenizer = AutoModel.from_pretrained(BERT).eval(), _tokenizer(BERT)

    @torch.inference_mode()
    def run(texts: Sequence[str]) -> object:
        return model(torch.tensor([tokenizer.encode(*texts).ids])).last_hidden_state[:, 0]

    return run


def toxic_bert(threads: int = 1) -> Peer:
    """Detoxify's model, exported and quantised by optimum."""
    path = CACHE / "toxic-bert" / "model_quantized.onnx"
    if not path.exists():
        from optimum.onnxruntime import (
            AutoQuantizationConfig,
            ORTModelForSequenceClassification,
            ORTQuantizer,
        )

        with tempfile.TemporaryDirectory() as folder:
            model = ORTModelForSequenceClassification.from_pretrained(TOXIC_BERT, export=True)
            model.save_pretrained(folder)
            config = AutoQuantizationConfig.avx512_vnni(is_static=False)
            ORTQuantizer.from_pretrained(folder).quantize(config, path.parent)
    return _onnx(path, TOXIC_BERT, threads)


def xenova() -> Peer:
    """The int8 MiniLM-L6 that transformers.js ships."""
    from huggingface_hub import hf_hub_download

    return _onnx(Path(hf_hub_download(XENOVA, "onnx/model_quantized.onnx")), XENOVA, 1)


def executorch_minilm() -> Peer:
    """transformers' own MiniLM-L6 graph, through the same XNNPACK recipe as ours."""
    from heedful.runtimes.executorch import ExecuTorchRuntime

    path = CACHE / "minilm.pte"
    if not path.exists():
        import torch
        from transformers import AutoModel

        from heedful_export.building.executorch import lower

        class Stock(torch.nn.Module):
            def __init__(self) -> None:
                super().__init__()
                self.model = AutoModel.from_pretrained(MINILM, add_pooling_layer=False)

            def forward(self, tokens: torch.Tensor) -> torch.Tensor:
                return self.model(tokens[None]).last_hidden_state[0].mean(0)

        CACHE.mkdir(parents=True, exist_ok=True)
        path.write_bytes(lower(Stock().eval(), 512))
    runtime, tokenizer = ExecuTorchRuntime(path), _tokenizer(MINILM)
    return lambda texts: runtime.encode(tokenizer.encode(*texts).ids)


def _onnx(path: Path, name: str, threads: int) -> Peer:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session, tokenizer = onnxruntime.InferenceSession(path, options), _tokenizer(name)

    def run(texts: Sequence[str]) -> object:
        batch = [tokenizer.encode(*texts)] if len(texts) == 1 else tokenizer.encode_batch(texts)
        ids = np.array([encoding.ids for encoding in batch])
        mask = np.array([encoding.attention_mask for encoding in batch])
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        return session.run(None, inputs)

    return run


def _tokenizer(name: str):
    """Padded only to a batch's longest text, so a single text is not padded at all."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name).backend_tokenizer
    tokenizer.enable_padding()
    tokenizer.enable_truncation(512, direction="left")
    return tokenizer
