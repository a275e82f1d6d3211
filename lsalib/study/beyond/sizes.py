"""How large a fitted model is, from text to label."""

from typing import Any

from sklearn.naive_bayes import ComplementNB
from sklearn.pipeline import Pipeline

from lsalib.latent.lsa import LSA
from lsalib.network.mlp import MLPClassifier
from lsalib.study.beyond.rivals import NBSVM, FastText
from lsalib.study.linear import LinearSVM
from lsalib.text.vectorizer import Vectorizer


def stored_numbers(model: Any) -> int:
    """The numbers that prediction needs. A term counts as one, for its IDF and weight together."""
    match model:
        case Pipeline():
            return sum(stored_numbers(step) for _, step in model.steps)
        case Vectorizer():
            return len(model.terms_)
        case LSA():
            return stored_numbers(model.vectorizer_) + model.svd_.components_.size
        case LinearSVM() | NBSVM():
            return model.coef_.size + model.intercept_.size
        case ComplementNB():
            return model.feature_log_prob_.size
        case MLPClassifier():
            return sum(weights.numel() for weights in model.module_.parameters())
        case FastText():
            return model.model_.get_input_matrix().size + model.model_.get_output_matrix().size
    return 0  # steps that learn nothing of their own
