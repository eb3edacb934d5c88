from headscope.core.models.scorer import ItemScorer


def scorer(judge, items, **options):
    return ItemScorer(judge, [judge.encode(item) for item in items], **options)


def one_order(judge, items, **options):
    return ItemScorer(judge, [judge.encode_one_order(item) for item in items], **options)
