"""The name in a sign-in form."""

from django import forms

from workplans.accounts import names, people
from workplans.support.errors import Invalid, NotFound


class AnyLetterCase(forms.Form):
    """Gives the password check and the throttle one spelling of a name, however it was typed.

    A name that is nobody's gets one spelling too, or the throttle would show which names exist.
    """

    def clean_username(self) -> str:
        typed: str = self.cleaned_data["username"]
        try:
            return people.named(typed).username
        except (NotFound, Invalid):
            return names.caseless(typed)
