"""The scikit-learn classifier that is most accurate on random splits of one data set.

    pip install scikit-learn
    python examples/choose_model.py

With `paired=True` every model gets the same seeds, and so the same splits: an easy split is easy
for all, and cancels. The answer is about splits of these data, and says less of data yet to come.
"""

from functools import partial

from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from bestk_framework import current_draw, select_sync

X, Y = load_wine(return_X_y=True)
MODELS = {
    "linear discriminant": LinearDiscriminantAnalysis(),
    "naive Bayes": GaussianNB(),
    "nearest neighbours": KNeighborsClassifier(),
    "stump": DecisionTreeClassifier(max_depth=1, random_state=0),
    "tree": DecisionTreeClassifier(random_state=0),
}


def accuracy(model):
    seed = current_draw().seed % 2**32
    x_train, x_test, y_train, y_test = train_test_split(X, Y, stratify=Y, random_state=seed)
    return clone(model).fit(x_train, y_train).score(x_test, y_test)


arms = {name: partial(accuracy, model) for name, model in MODELS.items()}

if __name__ == "__main__":
    # Accuracies vary over a small part of 0 to 1, so a proof on that scale takes far more fits.
    result = select_sync(arms, k=1, paired=True, epsilon=0.005, budget=2000, concurrency=2)
    for arm in result.ranked():
        print(f"{arm.name:20} {arm.mean:6.1%} on {arm.samples} splits")
    print(result.summary())
