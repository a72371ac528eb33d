"""Common given names and titles. A column in which many cells hold one is a column of people's names."""

_LISTED = """
adam ahmed alan alex alexander ali alice amanda amy ana andrea andrew ann anna anne anthony antonio ashley
barbara ben betty bob brian carlos carol charles chris christopher claire daniel dave david donald edward
elena elizabeth emily emma eric eva eve fatima frank george grace hannah hans helen henry ivan jack james
jan jane jason jean jennifer jessica joe john jose josé joseph joshua juan julia karen kate kevin laura
linda lisa lucas luis marco margaret maria maría marie mark martin mary matthew max melissa michael michelle
mike mohamed mohammed muhammad nancy nina olga olivia omar patricia paul pedro peter pierre priya rachel raj
rebecca richard robert ryan sam sandra sara sarah sofia sophie stephen steven susan thomas tim tom wei
william dr mr mrs ms miss
"""

GIVEN_NAMES = frozenset(_LISTED.split())
