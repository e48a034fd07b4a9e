from django.db import models

from chatapp.conversations.models import Conversation


class Piece(models.Model):
    """A text of a trace, or a list of other pieces, stored once in its conversation however many requests hold it."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="pieces", db_index=False)
    digest = models.CharField(max_length=32)
    is_list = models.BooleanField()
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["conversation", "digest"], name="one_piece_per_digest")]

    def __str__(self) -> str:
        return f"Piece {self.digest}"
