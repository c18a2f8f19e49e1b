"""Job options for DNA. `--help` loads this module, so numpy is imported only inside methods."""

from __future__ import annotations

from typing import TYPE_CHECKING

from seqlabel import JobOption, SeqlabelError

if TYPE_CHECKING:
    from seqlabel import HMM, Record


class MaskLowercaseOption(JobOption):
    """Read lower-case bases as N."""

    def transform_model(self, hmm: HMM) -> HMM:
        """Return `hmm` with an emission that masks lower-case bases."""
        return hmm.replace(emission=hmm.emission.with_runtime_options(mask_lowercase=True))


class GeneticCodeOption(JobOption):
    """The number of the NCBI translation table for the gene model; default: 11 or 4, detected."""

    commands = "label", "train", "plot"
    value_type = int | None
    default = None

    def transform_model(self, hmm: HMM) -> HMM:
        """Return `hmm` with an emission that has this genetic code."""
        return hmm.replace(emission=hmm.emission.with_runtime_options(genetic_code=self.value))


class BothStrandsOption(JobOption):
    """Also train on the reverse complement."""

    commands = ("train",)

    def transform_model(self, hmm: HMM) -> HMM:
        """Return `hmm` unchanged, if its emission is `dna`."""
        from seqlabel.plugins.dna.emission import DNA

        if not isinstance(hmm.emission, DNA):
            raise SeqlabelError(
                f"{self.job_values['model']}: only a model with the dna emission has two strands"
            )
        return hmm

    def transform_records(self, records: list[Record]) -> list[Record]:
        """Return `records`, followed by their reverse complements."""
        from seqlabel.plugins.dna.strands import reverse_record

        return [*records, *map(reverse_record, records)]
