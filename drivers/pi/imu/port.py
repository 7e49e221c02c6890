"""One device on the I2C bus."""

from collections.abc import Iterable
from dataclasses import dataclass
from threading import Event
from typing import TYPE_CHECKING

from drivers.devices import Clock

if TYPE_CHECKING:
    from smbus2 import SMBus


@dataclass(frozen=True)
class Pause:
    s: float


Step = tuple[int, int] | Pause  # a register and the value to write, or a wait
NEVER = Event()


@dataclass(frozen=True)
class Port:
    bus: "SMBus"
    address: int
    clock: Clock

    def byte(self, register: int) -> int:
        """Unlike a burst, this is refused at an address that a kernel driver owns."""
        return self.bus.read_byte_data(self.address, register)

    def burst(self, register: int, length: int) -> bytes:
        from smbus2 import i2c_msg

        # SMBus block reads stop at 32 bytes.
        answer = i2c_msg.read(self.address, length)
        self.bus.i2c_rdwr(i2c_msg.write(self.address, [register]), answer)
        return bytes(answer)

    def run(self, steps: Iterable[Step]) -> None:
        for step in steps:
            if isinstance(step, Pause):
                self.clock.wait_until(self.clock.monotonic_s() + step.s, NEVER)
            else:
                self.bus.write_byte_data(self.address, *step)
