"""The gates that weigh each value of each term."""

import torch
from torch import Tensor


class Gates(torch.nn.Module):
    r"""Gives each value a gate, which depends on all of an item's values and on the request.

    .. math:: s = \sum_f g_f(\mathbf{x}, \mathbf{c}) \, x_f, \qquad \mathbf{g} = \mathbf{b}
        + \mathbf{V} \, \mathrm{relu}(\mathbf{W} \mathbf{x} + \mathbf{U} \mathbf{c})

    Args:
        values: How many an item has.
        context: How many numbers describe a request.
        hidden: Size of the hidden layer.

    Shapes:
        - input: values ``[R, N, F]`` and context ``[R, G]``
        - output: gates ``[R, N, F]``
    """

    def __init__(self, values: int, context: int, hidden: int) -> None:
        super().__init__()
        self.from_values = torch.nn.Linear(values, hidden)
        self.from_context = torch.nn.Linear(context, hidden, bias=False)
        self.output = torch.nn.Linear(hidden, values)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        self.from_values.reset_parameters()
        self.from_context.reset_parameters()
        torch.nn.init.zeros_(self.output.weight)
        torch.nn.init.zeros_(self.output.bias)

    def forward(self, values: Tensor, context: Tensor) -> Tensor:
        hidden = self.from_values(values) + self.from_context(context).unsqueeze(1)
        return self.output(hidden.relu_())
