"""What model calls use and cost, and the quotas and queues that hold them back."""
