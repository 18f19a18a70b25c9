"""The base class of frozen data, and the version of the result format."""

from pydantic import BaseModel, ConfigDict

FORMAT_VERSION = 1


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)
