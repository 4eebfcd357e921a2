"""What a synthetic language may change. The command line reads this, so it imports little."""

from typing import Literal

Order = Literal["original", "svo", "sov", "vso", "vos", "osv", "ovs", "free"]
Marking = Literal["original", "none", "subject", "polypersonal"]
Case = Literal[
    "none", "nominative", "ergative", "nominative-syncretic", "ergative-syncretic", "number"
]
