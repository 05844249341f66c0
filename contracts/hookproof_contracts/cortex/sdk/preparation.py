"""What contracts give as their `prepare`. Each gathers no more than its name says."""

from hookproof_contracts.cortex.sdk.evidence import SdkEvidence
from hookproof_contracts.cortex.sdk.judging import process_tools


def manifest(evidence: SdkEvidence) -> object:
    """An archive is installed to read it."""
    return evidence.loaded


def library(evidence: SdkEvidence) -> object:
    return evidence.loading


def calls(evidence: SdkEvidence) -> object:
    return evidence.trials


def native_calls(evidence: SdkEvidence) -> object:
    return evidence.loading and evidence.trials


def process_calls(evidence: SdkEvidence) -> object:
    return process_tools(evidence) and evidence.trials
