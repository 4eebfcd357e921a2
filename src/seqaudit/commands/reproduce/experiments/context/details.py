from seqaudit.instruments.context.result_types import ContextUse

Details = ContextUse
