"""Every rule about passing."""
