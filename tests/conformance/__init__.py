"""The behaviours that Parley takes from AutoGen.NET, AgentScope and Microsoft Agent Framework, by their numbers."""
