"""What stands in for the services that remote agents live on."""
