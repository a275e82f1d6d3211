import numpy as np
import pytest
import torch
from scipy import sparse

from lsalib._fast import hardware, products
from lsalib._fast.products import multiply

LAYOUTS = {
    "rows": lambda M: M,
    "columns": lambda M: M.T.contiguous().T,
    "a slice": lambda M: torch.cat([M, M], 1)[:, : M.shape[1]],
}


@pytest.fixture(params=["oneDNN", "plain"])
def path(request, monkeypatch):
    if request.param == "oneDNN" and not hasattr(torch.ops.mkldnn, "_linear_pointwise"):
        pytest.skip("this torch has no oneDNN product")
    monkeypatch.setattr(products, "_HAS_ONEDNN", request.param == "oneDNN")


def test_a_torch_without_the_private_operator_multiplies_plainly(monkeypatch):
    monkeypatch.setattr(torch.ops, "mkldnn", object())
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_f": True})
    monkeypatch.setattr(products, "_HAS_ONEDNN", hardware.has_onednn())
    assert (multiply(torch.ones(400, 400), torch.ones(400, 2)) == 400).all()


@pytest.mark.usefixtures("path")
@pytest.mark.parametrize("left", LAYOUTS)
@pytest.mark.parametrize("right", LAYOUTS)
@pytest.mark.parametrize(("rows", "inner", "columns"), [(3, 4, 2), (700, 150, 1), (64, 2001, 17)])
def test_a_product_is_the_same_in_every_layout(left, right, rows, inner, columns):
    generator = torch.Generator().manual_seed(0)
    A, B = (torch.randn(*shape, generator=generator) for shape in ((rows, inner), (inner, columns)))
    found = multiply(LAYOUTS[left](A), LAYOUTS[right](B))
    np.testing.assert_allclose(found, A.double() @ B.double(), atol=1e-3)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64])
@pytest.mark.parametrize("starts", [[0, 3, 6], [0, 6]])
def test_squared_rows_add_up_an_entry_that_is_stored_twice(form, dtype, starts):
    X = sparse.csr_array((np.ones(6, dtype), [0, 0, 1, 1, 2, 2], starts))
    expected = (X.toarray() ** 2).sum(axis=1)
    assert products.squared_rows(X.asformat(form)).tolist() == expected.tolist()
