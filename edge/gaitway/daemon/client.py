"""An MQTT client with the configured login and TLS."""

import ssl

from paho.mqtt.client import Client, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion

from gaitway.daemon.config import Config
from gaitway.errors import BadInput

CONNECT_TIMEOUT_S = 3.0


class Login:
    """Reads the password and the certificates at once, so that a mistake in them shows at once."""

    def __init__(self, config: Config) -> None:
        self.settings = mqtt = config.settings.mqtt
        self.unit = config.unit
        self._password = read_password(config, mqtt.password_file) if mqtt.password_file else None
        self._tls = tls_context(config) if mqtt.secure else None
        names = mqtt.ca_file, mqtt.cert_file, mqtt.key_file
        self._certificates = [config.credential(name).read_bytes() for name in names if name]

    def client(self, suffix: str = "") -> Client:
        """Not yet connected: the broker is at `settings.address`."""
        protocol = MQTTv5 if self.settings.version == "5" else MQTTv311
        name = f"gaitway/{self.unit}/{suffix}".removesuffix("/")
        client = Client(CallbackAPIVersion.VERSION2, name, protocol=protocol)
        client.connect_timeout = CONNECT_TIMEOUT_S
        client.reconnect_delay_set(1, 5)
        if self.settings.username or self._password:
            client.username_pw_set(self.settings.username or self.unit, self._password)
        if self._tls:
            client.tls_set_context(self._tls)
        return client

    def same_as(self, other: "Login") -> bool:
        return vars(self) | {"_tls": None} == vars(other) | {"_tls": None}


def read_password(config: Config, name: str) -> str:
    path = config.credential(name)
    try:
        password = path.read_text("utf-8-sig").rstrip("\r\n")
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise BadInput(path, f"the broker's password cannot be read: {cause}") from error
    if not 0 < len(password) <= 1024:
        raise BadInput(path, "this file must hold the broker's password, and nothing else")
    return password


def tls_context(config: Config) -> ssl.SSLContext:
    mqtt = config.settings.mqtt
    authority, certificate, key = (
        config.credential(name) if name else None for name in (mqtt.ca_file, mqtt.cert_file, mqtt.key_file)
    )
    try:
        context = ssl.create_default_context(cafile=authority)
    except OSError as error:
        raise BadInput(authority, f"this is not a readable PEM certificate: {error.strerror}") from error
    if authority:  # Mosquitto's own recipe makes one with no key usage, which Python's strict checks refuse
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if certificate:
        try:
            context.load_cert_chain(certificate, key, password="")  # or OpenSSL would ask on the terminal
        except OSError as error:
            cause = f"this and its key must be readable, matching PEM files with no passphrase: {error.strerror}"
            raise BadInput(certificate, cause) from error
    return context
