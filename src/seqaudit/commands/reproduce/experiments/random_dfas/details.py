from seqaudit.commands.reproduce.support.acceptor_records import Trials

Details = Trials
