"""The unattended unit: cameras in, MQTT out, and everything that can go wrong between them."""
