"""`tidepool check`: whether people accepted what a branch changes.

The server knows git's ids of each file before and after a plan. All that needs the contents is done here, in the clone.
"""
