from seqaudit.instruments.filters.result_types import FilterFindings

Details = FilterFindings
