"""The facts that agents with the `memory` provider keep about each person."""
