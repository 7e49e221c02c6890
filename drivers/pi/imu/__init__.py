"""An IMU on the I2C bus."""

from drivers.pi.imu.driver import PiImu

__all__ = ["PiImu"]
