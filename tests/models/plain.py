"""What plain transformers gives, one sentence at a time, in fp32: the standard for both runners."""

import copy

import torch
import transformers

from headscope.core.models.hardware import Hardware

FP32 = Hardware("cpu", "fp32")


class Plain:
    def __init__(self, checkpoint):
        self.causal = checkpoint.causal
        kind = transformers.AutoModelForCausalLM if self.causal else transformers.AutoModelForMaskedLM
        model = kind.from_pretrained(checkpoint.folder, attn_implementation="eager", dtype="float32")
        self.model = model.eval().requires_grad_(False)
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint.folder)
        self.start = next(
            each for each in (self.tokenizer.bos_token_id, self.tokenizer.cls_token_id) if each is not None
        )

    def ids(self, text):
        if self.causal:
            return [self.start, *self.tokenizer(text, add_special_tokens=False).input_ids]
        return self.tokenizer(text).input_ids

    def token_scores(self, sentence):
        """For a masked model, each token is masked together with the rest of its word."""
        ids = torch.tensor(self.ids(sentence))
        if self.causal:
            return self.model(ids[None]).logits[0, :-1].log_softmax(-1).gather(1, ids[1:, None])[:, 0]
        words, scores = self.tokenizer(sentence).word_ids(), []
        for place in [place for place, word in enumerate(words) if word is not None]:
            masked = ids.clone()
            masked[[at for at in range(place, len(ids)) if words[at] == words[place]]] = self.tokenizer.mask_token_id
            scores.append(self.model(masked[None]).logits[0, place].log_softmax(-1)[ids[place]])
        return torch.stack(scores)

    def margins(self, items):
        return [float(self.token_scores(item.good).sum() - self.token_scores(item.bad).sum()) for item in items]

    def without(self, ending, parts, count):
        """A copy in which some parts, of `count` in a layer, are zeroed in the projections with this ending."""
        edited = copy.copy(self)
        edited.model = copy.deepcopy(self.model)
        projections = [module for name, module in edited.model.named_modules() if name.endswith(ending)]
        for part in parts:
            module = projections[part // count]
            by_input = module.weight.T if isinstance(module, torch.nn.Linear) else module.weight
            by_input.unflatten(0, (count, -1))[part % count] = 0
        return edited
