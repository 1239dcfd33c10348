"""NARM's attention."""

import torch
from torch import Tensor
from torch_geometric.nn.inits import reset


class AdditiveAttention(torch.nn.Module):
    r"""Each query sums the tokens up to its own position (Li et al., 2017).

    .. math:: \mathbf{c}_i = \sum_{j \le i}
        \mathbf{v}^\top \sigma(\mathbf{A}_1 \mathbf{q}_i + \mathbf{A}_2 \mathbf{x}_j) \mathbf{x}_j

    Args:
        channels: Size of a query and of a token.
        hidden_channels: Size of :math:`\mathbf{v}`.

    Shapes:
        - input: queries ``[B, L, C]`` and tokens ``[B, L, C]``; or one query a row ``[B, 1, C]``,
          the tokens, and that query's position `last` ``[B]``
        - output: as the queries; with `return_attention_weights`, also ``[B, L, L]`` or
          ``[B, 1, L]``, whose rows need not sum to 1
    """

    def __init__(self, channels: int, hidden_channels: int) -> None:
        super().__init__()
        self.query = torch.nn.Linear(channels, hidden_channels, bias=False)
        self.key = torch.nn.Linear(channels, hidden_channels, bias=False)
        self.score = torch.nn.Linear(hidden_channels, 1, bias=False)

    def reset_parameters(self) -> None:
        for child in self.children():
            reset(child)

    def forward(
        self,
        query: Tensor,
        x: Tensor,
        last: Tensor | None = None,
        return_attention_weights: bool = False,
    ) -> Tensor | tuple[Tensor, Tensor]:
        pairs = (self.query(query).unsqueeze(2) + self.key(x).unsqueeze(1)).sigmoid_()
        position = torch.arange(x.size(1), device=x.device)
        now = position.unsqueeze(1) if last is None else last.view(-1, 1, 1)
        weight = self.score(pairs).squeeze(3) * (position <= now)
        return (weight @ x, weight) if return_attention_weights else weight @ x
